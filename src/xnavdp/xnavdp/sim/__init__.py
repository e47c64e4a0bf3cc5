"""The simulator interface and the built-in simulator."""
