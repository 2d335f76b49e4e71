"""An experiment's folder of results, which holds all that a report needs: scores.csv and manifest.json."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import BaseModel, ConfigDict

from xbench.errors import XbenchError
from xbench.experiment.limits import Shortfall
from xbench.files import write_json, write_text

RESULTS_FORMAT = 1
SCORE_COLUMNS = {"dataset": str, "method": str, "split": int, "metric": str, "value": float}
NOT_RUN, INTERRUPTED = "it was not run", "it was interrupted"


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
    earlier_keys: list[str] = []
    """Of its cells in the last run that had it, if this one did not, so that they are not pruned."""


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
    shortfall: Shortfall | None = None
    problem: str | None = None
    log: str | None = None
    log_tail: str | None = None

    @property
    def mark(self) -> str:
        """A word or two, to stand in place of a number."""
        if self.shortfall:
            return self.shortfall.mark
        return "" if not self.problem else "not run" if self.problem in (NOT_RUN, INTERRUPTED) else "failed"


class Manifest(BaseModel):
    model_config = ConfigDict(ser_json_inf_nan="strings")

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
        write_json(folder / "manifest.json", json.loads(self.manifest.model_dump_json()))

    @classmethod
    def read(cls, folder: Path) -> "Results":
        content = json.loads((folder / "manifest.json").read_bytes())
        if content["format"] != RESULTS_FORMAT:
            raise XbenchError(f"{folder} has format {content['format']}, which needs a newer xbench")
        # A dataset may well be called NA or 2024.
        scores = pd.read_csv(folder / "scores.csv", dtype=str, keep_default_na=False)
        return cls(Manifest(**content), scores.astype(SCORE_COLUMNS))


def keys_by_dataset(manifest: Path) -> dict[str, list[str]]:
    """The cells that a manifest of any format names."""
    try:
        content = json.loads(manifest.read_bytes())
        keys = {dataset["name"]: list(dataset.get("earlier_keys", [])) for dataset in content["datasets"]}
        for cell in content["cells"]:
            keys[cell["dataset"]].append(cell["key"])
    except (ValueError, KeyError, TypeError):
        problem = f"{manifest.absolute()} is damaged, so the cells that it uses are unknown"
        raise XbenchError(f"{problem}: run that experiment again, or delete its folder") from None
    return keys


def results_folder(experiment: str) -> Path:
    return Path("results") / experiment
