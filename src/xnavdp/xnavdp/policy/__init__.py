"""The diffusion policy: what it sees, its network, its sampler and its files."""
