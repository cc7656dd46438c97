"""Error bounds. docs/promise.md says why they hold."""
