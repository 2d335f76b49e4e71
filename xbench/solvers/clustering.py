"""k-means on sparse rows. scikit-learn's sums in an order that depends on the threads, so a seed would not repeat."""

import numpy as np
from scipy.sparse import csr_array

from xbench.solvers.products import product


def k_means(X: csr_array, n_clusters: int, iterations: int, random: np.random.RandomState) -> np.ndarray:
    """Centres, as (clusters, features), started from random rows. Each is the nearest to some row."""
    centres = X[random.choice(X.shape[0], min(n_clusters, X.shape[0]), replace=False)].toarray()
    for _ in range(iterations):
        _, clusters, sizes = np.unique(nearest_centres(X, centres), return_inverse=True, return_counts=True)
        centres = product(csr_array((1 / sizes[clusters], (clusters, np.arange(len(clusters))))), X)
    return centres[np.unique(nearest_centres(X, centres))]


def nearest_centres(X: csr_array, centres: np.ndarray) -> np.ndarray:
    return (2 * product(X, centres.T) - np.square(centres).sum(axis=1)).argmax(axis=1)
