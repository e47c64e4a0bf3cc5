"""Goals, and the choice of one path among the policy's candidates."""
