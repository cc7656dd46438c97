"""Pictures for files and notebooks."""
