"""The processes of the training graph."""
