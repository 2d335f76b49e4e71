"""An experiment's folder of results, which holds all that a report needs: scores.csv and manifest.json."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import BaseModel

from xbench.errors import XbenchError
from xbench.experiment.limits import Declined
from xbench.files import write_json, write_text

RESULTS_FORMAT = 1
SCORE_COLUMNS = {"dataset": str, "method": str, "split": int, "metric": str, "value": float}


class DatasetResult(BaseModel):
    name: str
    dataset: str | None
    """Its name in the catalogue."""
    title: str
    domain: str
    citation: str
    generated: bool
    optional: bool
    official: bool
    propensity: tuple[float, float]
    filter_fingerprint: str | None
    """Of the pairs that were struck from the rankings, if any were."""
    filter_missing: bool
    problem: str | None
    statistics: dict[str, int | float]
    fingerprint: str | None
    split_fingerprints: list[str]


class MethodResult(BaseModel):
    name: str
    method: str
    title: str
    source_hash: str


class CellResult(BaseModel):
    dataset: str
    method: str
    split: int
    key: str
    record: dict[str, Any] | None = None
    declined: Declined | None = None
    problem: str | None = None
    log_tail: str | None = None


class Manifest(BaseModel):
    format: int = RESULTS_FORMAT
    experiment: dict[str, Any]
    datasets: list[DatasetResult]
    methods: list[MethodResult]
    cells: list[CellResult]

    @property
    def complete(self) -> bool:
        missing_data = any(dataset.problem and not dataset.optional for dataset in self.datasets)
        return not missing_data and bool(self.cells) and not any(cell.problem for cell in self.cells)


@dataclass
class Results:
    manifest: Manifest
    scores: pd.DataFrame

    def save(self, folder: Path) -> None:
        write_text(folder / "scores.csv", self.scores.to_csv(index=False, lineterminator="\n"))
        write_json(folder / "manifest.json", self.manifest.model_dump(mode="json"))

    @classmethod
    def read(cls, folder: Path) -> "Results":
        content = json.loads((folder / "manifest.json").read_bytes())
        if content["format"] != RESULTS_FORMAT:
            raise XbenchError(f"{folder} has format {content['format']}, which needs a newer xbench")
        # A dataset may well be called NA or 2024.
        scores = pd.read_csv(folder / "scores.csv", dtype=str, keep_default_na=False)
        return cls(Manifest(**content), scores.astype(SCORE_COLUMNS))


def results_folder(experiment: str) -> Path:
    return Path("results") / experiment
