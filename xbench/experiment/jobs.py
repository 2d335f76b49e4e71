"""What the workflow's steps are told, and what they answer. Each is a JSON file in the work folder.

A step needs only its job's file, so it can be run by hand, or on another node.
"""

from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel

from xbench.data.catalogue import Entry, Layout
from xbench.data.local_files import all_copies, side_files, stamp
from xbench.environment import PACKAGE, cells_folder
from xbench.experiment.keys import content_hash
from xbench.experiment.limits import Limits
from xbench.files import write_text

WORK = Path("results/.work")
"""Everything here is made again when it is missing."""

RUNNER_VERSION = 1
"""Raise this when a change to the cell runner, or to the data that it hands a method, can change a ranking."""


class Document(BaseModel):
    def save(self, path: Path) -> None:
        write_text(path, self.model_dump_json(indent=1) + "\n")

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls.model_validate_json(path.read_bytes())


class Origin(BaseModel):
    """Where a dataset's rows come from: the catalogue, or a user's files."""

    dataset: str | None = None
    entry: Entry | None = None
    layout: Layout | None = None
    official: bool

    def stamp(self) -> str:
        """Changes when the files, or the code that reads them, may have."""
        if self.dataset and self.entry:
            files = all_copies(self.dataset, self.entry)
        else:
            files = list(map(Path, self.layout.paths().values())) if self.layout else []
            files += [side_file for file in files for side_file in side_files(file)]
        readers = [PACKAGE / "matrices.py", *sorted((PACKAGE / "data").rglob("*.py"))]
        code = [reader.read_text(encoding="utf-8") for reader in readers]
        return content_hash([self.model_dump(mode="json"), list(map(stamp, files)), code])


class DatasetJob(Document):
    """Get a dataset, and draw its splits unless they are the official ones."""

    origin: Origin
    n_splits: int
    seed: int
    test_share: float | None


class DatasetRecord(Document):
    """What a dataset turned out to hold, or why it cannot be had."""

    problem: str | None = None
    arrays: Path | None = None
    statistics: dict[str, float | int] = {}
    fingerprint: str | None = None
    split_fingerprints: list[str] = []
    filter_fingerprint: str | None = None


class CellJob(Document):
    """Fit one method on one split, and rank the test rows."""

    description: str
    method_file: Path
    source_hash: str
    libraries: dict[str, str] = {}
    """The version of each library that the method wraps."""
    params: dict[str, Any]
    depth: int
    threads: int
    limits: Limits
    arrays: Path
    splits: Path
    split: int
    split_fingerprint: str

    @property
    def key(self) -> str:
        code = [RUNNER_VERSION, self.source_hash, self.libraries]
        return content_hash([code, self.split_fingerprint, self.params, self.depth])

    @property
    def path(self) -> Path:
        return cells_folder() / self.method_file.stem / f"{self.key}.npz"

    @property
    def log(self) -> Path:
        return self.path.with_suffix(".log")


def cell_job_path(key: str) -> Path:
    return WORK / "cells" / f"{key}.json"


def dataset_folder(stamp: str) -> Path:
    """Holds job.json, then record.json and splits.npz."""
    return WORK / "datasets" / stamp
