"""The hot paths, on NumPy arrays."""

from tercet.kernels.distance import pairwise_distances
from tercet.kernels.sampling import sample_truncated

__all__ = [
    "pairwise_distances",
    "sample_truncated",
]
