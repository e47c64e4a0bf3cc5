"""`xnavdp bench`: each feature, timed the way that users call it."""

PARTS = ("stack", "graph", "commands", "serving", "training", "full")
