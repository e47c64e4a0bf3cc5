"""The two processes of the training graph."""
