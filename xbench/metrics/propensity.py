"""How much a correct label is worth, given how rare it is (Jain, Prabhu and Varma, KDD 2016)."""

import numpy as np

from xbench.errors import ConfigError, DataError
from xbench.matrices import Matrix, as_labels

DEFAULT_A = 0.55
DEFAULT_B = 1.5


def inverse_propensities(train: Matrix, A: float = DEFAULT_A, B: float = DEFAULT_B) -> np.ndarray:
    """Return 1 + (ln N − 1) · ((B + 1) / (N_l + B))^A for each label l, which N_l of the N training rows carry."""
    if not (0 <= A < np.inf and 0 < B < np.inf):
        raise ConfigError(f"propensities need A ≥ 0 and B > 0, not A = {A} and B = {B}")
    Y = as_labels(train)
    n_rows, n_labels = Y.shape
    if n_rows < 3:  # ln N − 1 would be negative, and rare labels would count least
        raise DataError(f"propensities need at least 3 training rows, not {n_rows}")
    counts = np.bincount(Y.indices, minlength=n_labels)
    return 1 + (np.log(n_rows) - 1) * ((B + 1) / (counts + B)) ** A
