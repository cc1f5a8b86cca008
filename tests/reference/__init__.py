"""Plain NumPy twins of the kernels: their oracles in tests, and their baselines in benchmarks."""
