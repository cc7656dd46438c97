"""Times gym_dp against its peers. Run it with scripts/benchmark."""
