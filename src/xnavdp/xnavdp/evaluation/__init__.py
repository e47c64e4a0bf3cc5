"""Scoring and timing the stack."""
