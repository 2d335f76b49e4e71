"""Sparse rows that live on the device, and batches cut from them there.

A batch's sizes come from the host's copy of the row lengths, so cutting one never waits for the device.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from xbench.ranking import row_batches

BATCHES_A_POOL = 8


class Features(NamedTuple):
    """Sparse rows, as `embedding_bag` takes them."""

    indices: Tensor
    values: Tensor
    offsets: Tensor


@dataclass(frozen=True)
class LabelSets:
    """Each row's labels, padded with any valid label to a common width of at least 1."""

    labels: Tensor  # (rows, width)
    lengths: Tensor  # (rows,)

    @property
    def mask(self) -> Tensor:
        """Which places hold a label."""
        return torch.arange(self.labels.shape[1], device=self.labels.device) < self.lengths[:, None]


class Batch(NamedTuple):
    features: Features
    sets: LabelSets


class Rows:
    """Features, and labels if there are any, copied to the device once."""

    def __init__(self, X: csr_array, Y: csr_array | None, device: torch.device) -> None:
        Y = csr_array((X.shape[0], 1)) if Y is None else Y
        self.device = device
        self.feature_counts, self.label_counts = np.diff(X.indptr), np.diff(Y.indptr)
        self.feature_starts, self.feature_indices = self._upload(X.indptr), self._upload(X.indices)
        self.feature_values = torch.tensor(X.data, device=device)
        # One more entry, so that padding has somewhere to point even if no row has a label.
        self.label_starts, self.label_indices = self._upload(Y.indptr), self._upload(np.append(Y.indices, 0))

    def __len__(self) -> int:
        return len(self.feature_counts)

    def shuffled(self, batch_size: int, random: np.random.RandomState) -> Iterator[Batch]:
        """One epoch. Rows with about as many labels share a batch, so that little of it is padding."""
        batches = []
        for pool in _chunks(random.permutation(len(self)), BATCHES_A_POOL * batch_size):
            batches += _chunks(pool[np.argsort(self.label_counts[pool], kind="stable")], batch_size)
        return self._cut([batches[index] for index in random.permutation(len(batches))])

    def by_length(self, batch_size: int) -> Iterator[Batch]:
        return self._cut(_chunks(np.argsort(self.label_counts, kind="stable"), batch_size))

    def in_order(self, entries_a_row: int) -> Iterator[Batch]:
        return self._cut([np.arange(rows.start, rows.stop) for rows in row_batches(len(self), entries_a_row)])

    def _cut(self, batches: list[np.ndarray]) -> Iterator[Batch]:
        if not batches:
            return
        on_device = self._upload(np.concatenate(batches)).split([len(rows) for rows in batches])
        for host_rows, rows in zip(batches, on_device, strict=True):
            features = self._features(rows, total=int(self.feature_counts[host_rows].sum()))
            yield Batch(features, self._sets(rows, width=max(int(self.label_counts[host_rows].max()), 1)))

    def _features(self, rows: Tensor, total: int) -> Features:
        starts = self.feature_starts[rows]
        counts = self.feature_starts[rows + 1] - starts
        offsets = counts.cumsum(0) - counts
        shifts = (starts - offsets).repeat_interleave(counts, output_size=total)
        entries = shifts + torch.arange(total, device=self.device)
        return Features(self.feature_indices[entries], self.feature_values[entries], offsets)

    def _sets(self, rows: Tensor, width: int) -> LabelSets:
        starts, ends = self.label_starts[rows], self.label_starts[rows + 1]
        entries = starts[:, None] + torch.arange(width, device=self.device)
        return LabelSets(self.label_indices[entries.where(entries < ends[:, None], -1)], ends - starts)

    def _upload(self, integers: np.ndarray) -> Tensor:
        return torch.tensor(integers, dtype=torch.int64, device=self.device)


def _chunks(rows: np.ndarray, size: int) -> list[np.ndarray]:
    return [rows[start : start + size] for start in range(0, len(rows), size)]
