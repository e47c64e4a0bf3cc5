"""`xnavdp doctor`: what is wrong with a live robot's topics, and how to mend it."""
