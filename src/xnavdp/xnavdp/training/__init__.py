"""Learning a policy in simulation."""
