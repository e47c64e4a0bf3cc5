"""The authors' network: their two published checkpoints, behind our policy interface."""
