"""The browser view, for where there is no RViz."""
