"""Error bounds. docs/reference/proofs.md says why they hold."""
