"""File formats, one reader a file. docs/formats.md describes them."""

from xbench.data.formats.indices import read_filter_pairs, read_split_columns
from xbench.data.formats.reading import read_dataset, read_train_test

__all__ = ["read_dataset", "read_filter_pairs", "read_split_columns", "read_train_test"]
