"""How things spread. Each process has its settings, checks and kernels in one place."""
