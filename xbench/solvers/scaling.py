"""Feature scaling, fitted on training rows."""

from typing import Literal, TypeAlias

import numpy as np
from scipy.sparse import csr_array

from xbench.matrices import row_of_each_entry

Scaling: TypeAlias = Literal["tfidf", "unit", "none"]


class Scaler:
    """Scales rows to unit length, after weighting features by their rarity if the scaling is "tfidf"."""

    def __init__(self, scaling: Scaling, X: csr_array) -> None:
        self.scaling = scaling
        self.weights = np.ones(X.shape[1])
        if scaling == "tfidf":
            rows_with_feature = np.bincount(X.indices, minlength=X.shape[1])
            self.weights += np.log((1 + X.shape[0]) / (1 + rows_with_feature))

    def __call__(self, X: csr_array) -> csr_array:
        if self.scaling == "none":
            return X
        rows = row_of_each_entry(X)
        values = X.data * self.weights[X.indices]
        values /= np.sqrt(np.bincount(rows, values**2))[rows]
        return csr_array((values.astype(np.float32), X.indices, X.indptr), shape=X.shape)
