"""What RTDP needs besides its trials: optimistic values, labels, and a model that is still being explored."""
