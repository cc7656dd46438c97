"""The `.npz` file of a model or a solution."""
