"""A cell's stored result: one .npz file, with no pickle in it. docs/architecture.md gives the format."""

import json
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from xbench.data.arrays import json_array, save_arrays, sparse_arrays, sparse_from
from xbench.errors import XbenchError

CELL_FORMAT = 1


@dataclass
class Cell:
    labels: np.ndarray
    scores: np.ndarray
    sets: csr_array | None
    record: dict[str, Any]
    """Its key, parameters, costs, training curve and provenance."""

    def save(self, path: Path) -> None:
        arrays = {"labels": self.labels, "scores": self.scores}
        arrays["record"] = json_array({"format": CELL_FORMAT, **self.record})
        if self.sets is not None:
            arrays |= sparse_arrays("sets", self.sets)
        save_arrays(path, arrays, compress=True)

    @classmethod
    def read(cls, path: Path) -> "Cell":
        try:
            with path.open("rb") as file, np.load(file) as arrays:
                record = json.loads(arrays["record"].tobytes())
                version = record.pop("format")
                if version == CELL_FORMAT:
                    sets = sparse_from(arrays, "sets") if "sets_data" in arrays else None
                    return cls(arrays["labels"], arrays["scores"], sets, record)
        except (OSError, EOFError, KeyError, ValueError, zipfile.BadZipFile, zlib.error):
            raise XbenchError(f"{path} is damaged: delete it, and the next run makes it again") from None
        raise XbenchError(f"{path} has format {version}, which needs a newer xbench")
