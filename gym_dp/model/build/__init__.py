"""One file for each way of building a model."""
