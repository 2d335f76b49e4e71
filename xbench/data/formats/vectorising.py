"""Turning raw text and its labels into one Dataset."""

import logging
import unicodedata
from collections import defaultdict
from itertools import chain

import numpy as np
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import CountVectorizer

from xbench.data.dataset import Dataset
from xbench.data.formats.label_cells import label_lists
from xbench.data.formats.parts import Documents
from xbench.data.formats.source import Source, shortlist


def vectorise(parts: list[Documents], label_separator: str | None) -> Dataset:
    """Count words, and sort the labels by name. Nothing is weighted, since that must not see the test rows."""
    source = parts[0].source
    rows = label_lists(parts, label_separator)
    labels = set(chain.from_iterable(rows))
    ids = {label for label in labels if isinstance(label, int)}
    if not labels:
        raise source.error("it has no labels")
    if ids and ids != labels:
        raise source.error("one file gives label ids and the other label names")
    names = None if ids else sorted(map(str, labels))
    _warn_of_lookalikes(source, names or [])
    column = {name: position for position, name in enumerate(names or [])}
    indices = np.array([label if isinstance(label, int) else column[label] for row in rows for label in row])
    indptr = np.cumsum([0, *map(len, rows)])
    Y = csr_array((np.ones(len(indices), np.float32), indices, indptr), shape=(len(rows), indices.max() + 1))

    texts = [text for part in parts for text in part.texts]
    try:
        X = CountVectorizer(dtype=np.float32).fit_transform(texts)
    except ValueError as error:
        raise source.error("its text has no words of two letters or more") from error
    return Dataset(X, Y, label_names=names, text=texts, format=parts[0].format)


def _warn_of_lookalikes(source: Source, names: list[str]) -> None:
    """They are not merged, since "US" and "us" may well be two labels."""
    by_look = defaultdict(list)
    for name in names:
        by_look[unicodedata.normalize("NFKC", name).casefold().rstrip(".")].append(name)
    if alike := [name for group in by_look.values() if len(group) > 1 for name in group]:
        logging.getLogger(__name__).warning(
            "%s: these labels look alike, but are kept apart: %s", source, shortlist(alike, 6)
        )
