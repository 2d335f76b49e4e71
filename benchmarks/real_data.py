"""The real datasets of the speed benchmarks, each with its first official or only split."""

from typing import NamedTuple

from scipy.sparse import csr_array

import xbench
from xbench import environment
from xbench.data.catalogue import load_catalogue
from xbench.data.sources import obtain


class Data(NamedTuple):
    X: csr_array
    Y: csr_array
    X_test: csr_array
    Y_test: csr_array


def first_split(name: str) -> Data:
    """A dataset that is not in the catalogue is `<name>/train.txt` and `test.txt`, under XBENCH_DATA."""
    if name in (catalogue := load_catalogue()):
        loaded = obtain(name, catalogue[name], official=True)
        data, split = loaded.dataset, loaded.splits[0]
        return Data(data.X[split.train], data.Y[split.train], data.X[split.test], data.Y[split.test])
    for folder in environment.data_folders():
        if (folder / name).is_dir():
            train, test = (xbench.read_dataset(folder / name / f"{part}.txt") for part in ("train", "test"))
            return Data(train.X, train.Y, test.X, test.Y)
    raise SystemExit(f"{name}/train.txt and test.txt are not under XBENCH_DATA")
