from typing import Self

import numpy as np

import xbench
from xbench.matrices import Matrix


class Popularity(xbench.Method):
    """Rank labels by the share of training rows that carry them, whatever the features."""

    title = "Popularity"
    probabilistic = True

    def fit(self, X: Matrix, Y: Matrix) -> Self:
        X, Y = self._training_data(X, Y)
        self.shares_ = np.bincount(Y.indices, minlength=Y.shape[1]) / Y.shape[0]
        return self

    def decision_function(self, X: Matrix) -> np.ndarray:
        X = self._test_data(X)
        return np.tile(self.shares_, (X.shape[0], 1))
