"""The step that scores an experiment's cells, and accounts for those that are missing."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from xbench.data.arrays import load_saved, split_from
from xbench.errors import XbenchError
from xbench.experiment.cell import Cell
from xbench.experiment.jobs import CellJob
from xbench.experiment.limits import Shortfall
from xbench.experiment.plan import Plan, PlannedDataset, PlannedMethod
from xbench.experiment.results import (
    INTERRUPTED,
    NOT_RUN,
    SCORE_COLUMNS,
    CellResult,
    DatasetResult,
    Manifest,
    MethodResult,
    Results,
    keys_by_dataset,
    results_folder,
)
from xbench.experiment.states import cause_of_failure, is_settled, log_tail
from xbench.metrics.evaluation import evaluate
from xbench.metrics.filtering import filter_ranking

LOG_TAIL_LINES = 20
ABSOLUTE_FOLDERS = re.compile(r"""(?<![^\s"'(=])/(?:[^/\n"']*[^/\s"',:]/)+""")


def score_experiment(plan: Plan) -> Results:
    cells, rows = [], []
    for dataset in plan.datasets:
        for cell, values in _score_dataset(plan, dataset):
            cells.append(cell)
            rows += [(cell.dataset, cell.method, cell.split, metric, value) for metric, value in values.items()]
    datasets = list(map(_describe_dataset, plan.datasets))
    with suppress(OSError, XbenchError):
        earlier = keys_by_dataset(results_folder(plan.experiment.name) / "manifest.json")
        for result in datasets:
            result.earlier_keys = earlier.get(result.name, []) if result.problem else []
    manifest = Manifest(
        experiment=plan.experiment.model_dump(mode="json", exclude_none=True),
        datasets=datasets,
        methods=list(map(_describe_method, plan.methods)),
        cells=cells,
    )
    portable = Manifest(**_without_folders(manifest.model_dump()))
    return Results(portable, pd.DataFrame(rows, columns=list(SCORE_COLUMNS)).astype(SCORE_COLUMNS))


def _score_dataset(plan: Plan, dataset: PlannedDataset) -> Iterator[tuple[CellResult, dict[str, float]]]:
    if (arrays := dataset.record().arrays) is None:
        return
    loaded = load_saved(arrays)
    pairs = loaded.filter_pairs if dataset.config.use_filter else None
    for job in plan.cells(dataset):
        result = CellResult(dataset=dataset.config.name, method=job.method, split=job.split, key=job.key)
        try:
            cell = _read_cell(job)
        except XbenchError as error:
            result.problem, result.log_tail = str(error), "\n".join(log_tail(job)[-LOG_TAIL_LINES:])
            result.log = job.log.as_posix() if job.log.exists() and not job.path.exists() else None
            yield result, {}
            continue
        if "shortfall" in cell.record:
            result.shortfall = Shortfall(**cell.record["shortfall"])
            yield result, {}
            continue
        with np.load(job.splits) as splits:
            train, test = split_from(splits, job.split)
        labels = cell.labels if pairs is None else filter_ranking(cell.labels, pairs)
        Y = loaded.dataset.Y
        result.record = cell.record
        yield (
            result,
            evaluate(Y[test], labels, plan.experiment.ks, Y[train], *dataset.propensity) | cell.record["costs"],
        )


def _read_cell(job: CellJob) -> Cell:
    if not is_settled(job):
        raise XbenchError(cause_of_failure(job) or (INTERRUPTED if job.log.exists() else NOT_RUN))
    cell = Cell.read(job.path)
    if cell.record.get("key") != job.key:
        raise XbenchError(f"{job.path} holds another cell: delete it, and the next run makes it again")
    return cell


def _describe_dataset(dataset: PlannedDataset) -> DatasetResult:
    config, entry, record = dataset.config, dataset.job.origin.entry, dataset.record()
    filter_fingerprint = record.filter_fingerprint if config.use_filter else None
    return DatasetResult(
        name=config.name,
        dataset=config.dataset,
        title=config.title or (entry.title if entry and config.name == config.dataset else config.name),
        domain=entry.domain if entry else "",
        citation=entry.citation if entry else "",
        generated=config.generated or bool(entry and entry.generated),
        optional=config.optional,
        official=dataset.job.origin.official,
        propensity=dataset.propensity,
        filter_fingerprint=filter_fingerprint,
        filter_missing=bool(entry and entry.filtered and not record.problem and not filter_fingerprint),
        **record.model_dump(include={"problem", "statistics", "fingerprint", "split_fingerprints"}),
    )


def _describe_method(method: PlannedMethod) -> MethodResult:
    config, title = method.config, next(iter(method.by_dataset.values())).title
    title = config.title or (title if title and config.name == config.method else config.name)
    return MethodResult(name=config.name, method=config.id, title=title, source_hash=method.source_hash)


def _without_folders(content: Any) -> Any:
    """Results get shared, so absolute paths are cut to their last part."""
    if isinstance(content, dict):
        return {key: _without_folders(value) for key, value in content.items()}
    if isinstance(content, list):
        return list(map(_without_folders, content))
    return ABSOLUTE_FOLDERS.sub("…/", content) if isinstance(content, str) else content
