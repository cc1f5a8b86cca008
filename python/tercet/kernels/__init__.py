"""The hot paths, on NumPy arrays."""

from tercet.kernels.distance import pairwise_distances
from tercet.kernels.features import feature_matrix, gram_matrix
from tercet.kernels.regression import Dependence, IncrementalLeastSquares, mixed_type_test, partial_correlation
from tercet.kernels.sampling import sample_truncated

__all__ = [
    "Dependence",
    "IncrementalLeastSquares",
    "feature_matrix",
    "gram_matrix",
    "mixed_type_test",
    "pairwise_distances",
    "partial_correlation",
    "sample_truncated",
]
