"""`compare`: its settings, its runs and their scores."""
