"""Post-training by reinforcement: group Q-score reweighted matching (GQRM)."""
