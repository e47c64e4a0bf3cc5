"""How each kind of robot is commanded, and what it reports back."""
