"""The total reward, without a discount."""
