"""Following a plan: the MPC and the guard."""
