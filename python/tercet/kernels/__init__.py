"""The hot paths, on NumPy arrays."""
