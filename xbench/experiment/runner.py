"""The step that makes a cell: fit on the training rows, then rank the test rows, whose labels it never passes on."""

import json
import logging
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from xbench.data.arrays import load_saved, split_from
from xbench.data.splits import training_and_test_data
from xbench.errors import RankingError, XbenchError
from xbench.experiment.cell import Cell
from xbench.experiment.jobs import CellJob
from xbench.experiment.keys import source_hash
from xbench.experiment.limits import GB, Declined, memory_limit_gb
from xbench.experiment.provenance import peak_memory_mb, provenance
from xbench.experiment.registry import load_method, wrapped_versions
from xbench.experiment.stopwatch import timed
from xbench.matrices import as_labels
from xbench.method import Method
from xbench.ranking import check_ranking, check_scores

logger = logging.getLogger(__name__)


def run_cell(job: CellJob) -> Cell:
    logger.info("%s", job.description)
    method_class = load_method(job.method_file)
    libraries = wrapped_versions(job.method_file.stem, method_class.wraps)
    if (source_hash(job.method_file), libraries) != (job.source_hash, job.libraries):
        raise XbenchError(f"the code of {job.method_file.name} has changed since this run started: run it again")
    with np.load(job.splits) as splits:
        X_train, Y_train, X_test = training_and_test_data(load_saved(job.arrays).dataset, split_from(splits, job.split))
    n_labels = Y_train.shape[1]
    params = _arguments(job.params)
    model = method_class(**params)
    if reason := _reason_to_decline(model, X_train, Y_train, memory_limit_gb(job.limits.memory_gb)):
        logger.info("declined: %s", reason)
        return Cell.declined(job.key, reason)

    with timed() as fitting:
        model.fit(X_train, Y_train)
    with timed() as ranking:
        labels, scores = map(np.asarray, model.predict_topk(X_test, min(job.depth, n_labels)))
    costs = {
        "fit_seconds": fitting.seconds,
        "predict_seconds": ranking.seconds,
        "cpu_seconds": fitting.cpu_seconds + ranking.cpu_seconds,
    }
    check_ranking(labels, X_test.shape[0], n_labels)
    check_scores(labels, scores)
    sets = _predicted_sets(model, X_test, n_labels)
    logger.info("fitted in %.1f s, ranked in %.1f s", costs["fit_seconds"], costs["predict_seconds"])

    record = {
        "key": job.key,
        "source_hash": job.source_hash,
        "libraries": job.libraries,
        "split_fingerprint": job.split_fingerprint,
        "params": model.get_params(deep=False),
        "learned": _learned_numbers(model),
        "history": getattr(model, "history_", None),
        "costs": costs | {"peak_memory_mb": peak_memory_mb()},
        "provenance": provenance(params.get("device", "cpu")),
    }
    kept = slice(None), slice(job.depth)
    return Cell(labels[kept].astype(np.int32), scores[kept].astype(np.float32), sets, _plain(record))


def _arguments(params: dict[str, Any]) -> dict[str, Any]:
    arguments = dict(params)
    if isinstance(arguments.get("propensity"), list):
        arguments["propensity"] = tuple(arguments["propensity"])
    if arguments.get("device") == "auto":
        from xbench.neural.device import resolve_device  # imports torch, which only these methods need

        arguments["device"] = str(resolve_device("auto"))
    return arguments


def _reason_to_decline(model: Method, X: csr_array, Y: csr_array, limit_gb: float) -> Declined | None:
    if not hasattr(model, "estimate_memory"):
        return None
    needs_gb = (model.estimate_memory(X, Y) + 2**20 * peak_memory_mb()) / GB  # the data is in memory already
    return Declined(needs_gb=needs_gb, limit_gb=limit_gb) if needs_gb > limit_gb else None


def _predicted_sets(model: Method, X: csr_array, n_labels: int) -> csr_array | None:
    if not hasattr(model, "predict"):
        return None
    sets = as_labels(model.predict(X))
    if sets.shape != (X.shape[0], n_labels):
        raise RankingError(f"predict must return a 0/1 matrix of shape {(X.shape[0], n_labels)}, not {sets.shape}")
    return sets


def _learned_numbers(model: Method) -> dict[str, Any]:
    """Choices that `fit` made, such as nAR's rounds of refinement."""
    return {name: value for name, value in vars(model).items() if name.endswith("_") and isinstance(value, int | float)}


def _plain(record: dict[str, Any]) -> dict[str, Any]:
    """As strict JSON, whatever a plugin has put in it."""
    text = json.dumps(
        record, skipkeys=True, default=lambda value: value.tolist() if hasattr(value, "tolist") else repr(value)
    )
    return json.loads(text, parse_constant=str)
