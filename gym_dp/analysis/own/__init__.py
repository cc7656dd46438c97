"""A user's own algorithm as a planner, and its results as a `Solution`."""
