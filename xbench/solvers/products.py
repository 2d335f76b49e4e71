"""Products of a sparse matrix whose result is dense. SciPy's use one thread, and build a sparse result first."""

import numpy as np
from scipy.sparse import csr_array

from xbench.solvers.kernels import Sparse, kernel, over_rows, unpacked


def product(A: csr_array, B: csr_array | np.ndarray) -> np.ndarray:
    """A @ B, as a dense float32 array."""
    result = np.zeros((A.shape[0], B.shape[1]), dtype=np.float32)
    if isinstance(B, np.ndarray):
        over_rows(_times_dense, A.shape[0], unpacked(A), np.ascontiguousarray(B, dtype=np.float32), result)
    else:
        over_rows(_times_sparse, A.shape[0], unpacked(A), unpacked(B), result)
    return result


@kernel
def _times_dense(first: int, last: int, A: Sparse, B: np.ndarray, result: np.ndarray) -> None:
    starts, columns, values = A
    for row in range(first, last):
        for entry in range(starts[row], starts[row + 1]):
            value, other = values[entry], columns[entry]
            for column in range(B.shape[1]):
                result[row, column] += value * B[other, column]


@kernel
def _times_sparse(first: int, last: int, A: Sparse, B: Sparse, result: np.ndarray) -> None:
    starts, columns, values = A
    other_starts, other_columns, other_values = B
    for row in range(first, last):
        sums = result[row]
        for entry in range(starts[row], starts[row + 1]):
            value, other = values[entry], columns[entry]
            for inner in range(np.uint64(other_starts[other]), np.uint64(other_starts[other + 1])):
                sums[other_columns[inner]] += value * other_values[inner]
