"""How Numba kernels are compiled, vectorised and spread over threads."""
