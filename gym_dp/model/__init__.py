"""The MDP: its store, builders and validation."""
