"""Ridge regression onto many sparse targets, in whichever of its two forms is smaller."""

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.sparse import csr_array, hstack

from xbench.ranking import row_batches

BLOCK = 512


class RidgeRegression:
    """Minimises ‖Y − XW‖² + penalty · ‖W‖², where X gains a constant feature.

    With fewer features than rows it keeps W. Otherwise it keeps the factor of XXᵀ + penalty · I and predicts
    x Xᵀ (XXᵀ + penalty · I)⁻¹ Y, so that neither W nor any dense rows-by-labels matrix is formed.
    """

    def __init__(self, X: csr_array, Y: csr_array, penalty: float) -> None:
        X = _with_bias(X)
        self.weights: np.ndarray | None = None
        if X.shape[1] < X.shape[0]:
            features = X.T.tocsr()
            factor = _factor_of_gram(features, penalty)
            correlations = (features @ Y).tocsc()
            self.weights = np.empty(correlations.shape, dtype=np.float32)
            for start in range(0, Y.shape[1], BLOCK):
                block = slice(start, start + BLOCK)
                self.weights[:, block] = cho_solve(factor, correlations[:, block].toarray(), check_finite=False)
        else:
            self.X, self.Y, self.factor = X, Y, _factor_of_gram(X, penalty)

    def predict(self, X: csr_array) -> np.ndarray:
        X = _with_bias(X)
        if self.weights is not None:
            return X.astype(np.float32) @ self.weights
        row_weights = cho_solve(self.factor, (self.X @ X.T).toarray(), check_finite=False)
        return (self.Y.T @ row_weights).T


def _with_bias(X: csr_array) -> csr_array:
    return hstack([X, csr_array(np.ones((X.shape[0], 1)))], format="csr", dtype=np.float64)


def _factor_of_gram(A: csr_array, penalty: float) -> tuple[np.ndarray, bool]:
    """The Cholesky factor of AAᵀ + penalty · I, built by blocks because the sparse product is nearly dense."""
    size = A.shape[0]
    gram = np.empty((size, size))
    transposed = A.T.tocsr()
    for block in row_batches(size, size):
        gram[block] = (A[block] @ transposed).toarray()
    gram[np.diag_indices(size)] += penalty
    # The transpose is the same matrix in Fortran order, which LAPACK factors without a copy.
    return cho_factor(gram.T, overwrite_a=True, check_finite=False)
