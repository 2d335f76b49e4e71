"""Rows with features and labels."""

from dataclasses import dataclass

from scipy.sparse import csr_array

from xbench.errors import DataError
from xbench.matrices import as_examples


@dataclass(eq=False)
class Dataset:
    """A multi-label dataset.

    Attributes
    ----------
    X : float32 csr_array (rows, features)
        For raw text, word counts: each split turns them into tf-idf from its own training rows.
    Y : float32 csr_array (rows, labels), holding ones
    label_names : the name of each column of `Y`, where the file has them
    text : each row's raw text, where the file has it
    format : the name of the format that it was read from
    """

    X: csr_array
    Y: csr_array
    label_names: list[str] | None = None
    text: list[str] | None = None
    format: str = "arrays"

    def __post_init__(self) -> None:
        self.X, self.Y = as_examples(self.X, self.Y)
        if self.label_names is not None and len(self.label_names) != self.n_labels:
            raise DataError(f"there are {self.n_labels} labels, but {len(self.label_names)} label names")
        if self.text is not None and len(self.text) != self.n_rows:
            raise DataError(f"there are {self.n_rows} rows, but {len(self.text)} texts")

    def __repr__(self) -> str:
        return f"Dataset({self.n_rows} rows, {self.n_features} features, {self.n_labels} labels)"

    @property
    def n_rows(self) -> int:
        return int(self.X.shape[0])

    @property
    def n_features(self) -> int:
        return int(self.X.shape[1])

    @property
    def n_labels(self) -> int:
        return int(self.Y.shape[1])
