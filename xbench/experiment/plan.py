"""An experiment resolved against the catalogue, the methods' code and the files on this machine."""

import zipfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from xbench.data.catalogue import DEFAULT_PROPENSITY, Entry, Layout, load_catalogue, look_up
from xbench.data.local_files import filter_beside
from xbench.environment import cells_folder
from xbench.errors import ConfigError, XbenchError
from xbench.experiment.adapters import command_files, params_of, predictions_file, source_of
from xbench.experiment.config import (
    DatasetConfig,
    Experiment,
    MethodConfig,
    find_experiment,
    load_experiment,
    shipped_experiments,
)
from xbench.experiment.inspection import Answer, Question, inspect_methods
from xbench.experiment.jobs import WORK, CellJob, DatasetJob, DatasetRecord, Document, Origin, dataset_folder, plan_path
from xbench.experiment.keys import content_hash, file_hash
from xbench.experiment.registry import MethodSource, wrapped_versions
from xbench.placeholders import placeholders_in
from xbench.schema import is_name

MOST_GIVEN_SPLITS = 1000


class PlannedDataset(BaseModel):
    config: DatasetConfig
    job: DatasetJob
    folder: Path

    @property
    def record_path(self) -> Path:
        return self.folder / "record.json"

    def record(self) -> DatasetRecord:
        with suppress(FileNotFoundError, XbenchError):
            return DatasetRecord.read(self.record_path)
        return DatasetRecord(problem="the step that reads it did not finish")

    @property
    def is_ready(self) -> bool:
        """A dataset that could not be had is tried again on every run."""
        arrays = self.record().arrays
        return arrays is not None and all(map(zipfile.is_zipfile, (arrays, self.folder / "splits.npz")))

    @property
    def n_splits(self) -> int | None:
        """None if only its split files can tell."""
        entry = self.job.origin.entry
        return self.job.n_splits or (entry.official_splits if entry else 1 if self.config.train else None)

    @property
    def propensity(self) -> tuple[float, float]:
        entry = self.job.origin.entry
        return self.config.propensity or (entry.propensity if entry else DEFAULT_PROPENSITY)


class PlannedMethod(BaseModel):
    config: MethodConfig
    source: MethodSource
    source_hash: str
    by_dataset: dict[str, Answer] = {}
    libraries: dict[str, str] = {}
    command_files: dict[str, list[Path]] = {}
    file_hashes: dict[Path, str | None] = {}


class Plan(Document):
    """Fixed when a run starts, so that an edit made during the run cannot mix into its results."""

    experiment: Experiment
    datasets: list[PlannedDataset]
    methods: list[PlannedMethod]
    folder: Path
    cells_folder: Path

    @property
    def path(self) -> Path:
        return plan_path(self.experiment.name)

    def jobs(self) -> list[CellJob]:
        return [job for dataset in self.datasets for job in self.cells(dataset)]

    def cells(self, dataset: PlannedDataset) -> Iterator[CellJob]:
        """A dataset's cells, once it has been read: their keys depend on what it holds."""
        record = dataset.record()
        if record.arrays is None:
            return
        name = dataset.config.name
        for method in self.methods:
            for split, fingerprint in enumerate(record.split_fingerprints):
                answer = method.by_dataset[name]
                files = method.command_files.get(name, [])
                if method.config.predictions:
                    files = [predictions_file(method.config, self.folder, name, split)]
                yield CellJob(
                    dataset=name,
                    method=method.config.name,
                    source=method.source,
                    source_hash=method.source_hash,
                    libraries=method.libraries,
                    files=[(file, method.file_hashes.get(file)) for file in files],
                    params=self._params(answer, dataset, split),
                    placement=self._placement(method.config, answer, files),
                    cells=self.cells_folder,
                    depth=self.experiment.keep_top,
                    threads=self.experiment.threads,
                    limits=self.experiment.limits,
                    arrays=record.arrays,
                    splits=dataset.folder / "splits.npz",
                    split=split,
                    split_fingerprint=fingerprint,
                )

    def _params(self, answer: Answer, dataset: PlannedDataset, split: int) -> dict[str, Any]:
        filled = {
            "random_state": self.experiment.seed + split,
            "propensity": list(dataset.propensity),
        }
        return {name: value for name, value in filled.items() if name in answer.declared} | answer.params

    def _placement(self, config: MethodConfig, answer: Answer, files: list[Path]) -> dict[str, Any]:
        if config.command:
            return {"folder": str(self.folder)}
        if config.predictions:
            return {"file": str(files[0])}
        return {"device": self.experiment.device} if "device" in answer.declared else {}


def make_plan(experiment: Experiment, folder: Path) -> Plan:
    """Check all that can be checked before anything runs. Paths, and `plugins`, count from `folder`."""
    catalogue = load_catalogue()
    datasets = [_plan_dataset(config, experiment, catalogue, folder) for config in experiment.datasets]
    methods = []
    for config in experiment.methods:
        source = source_of(config, folder)
        methods.append(PlannedMethod(config=config, source=source, source_hash=source.code_hash()))
        _hash_files(methods[-1], datasets, folder)

    pairs = [(method, dataset.name) for method in methods for dataset in experiment.datasets]
    questions = [
        Question(
            name=method.config.name,
            source=method.source,
            source_hash=method.source_hash,
            params=params_of(method.config, dataset),
        )
        for method, dataset in pairs
    ]
    for (method, dataset), answer in zip(pairs, inspect_methods(questions, WORK / "methods"), strict=True):
        method.by_dataset[dataset] = answer
        method.libraries |= wrapped_versions(method.config.name, answer.wraps)
    return Plan(experiment=experiment, datasets=datasets, methods=methods, folder=folder, cells_folder=cells_folder())


def plan_experiment(name_or_path: str, typed_in: Path, overrides: dict[str, Any] | None = None) -> Plan:
    """A shipped experiment's plugins are in the working folder."""
    file = find_experiment(name_or_path, typed_in)
    folder = Path.cwd() if file in shipped_experiments().values() else file.parent
    return make_plan(load_experiment(file, overrides), folder)


def saved_plans() -> list[Plan]:
    """The latest of each experiment that has run in this folder."""
    return [Plan.read(path) for path in sorted(plan_path("*").parent.glob("*.json"))]


def current_plan(name_or_path: str) -> Plan:
    """An experiment's name means its latest run, with any --config. Its file means what that says now."""
    if not Path(name_or_path).is_file() and is_name(name_or_path) and plan_path(name_or_path).exists():
        return Plan.read(plan_path(name_or_path))
    return plan_experiment(name_or_path, Path.cwd())


def _hash_files(method: PlannedMethod, datasets: list[PlannedDataset], folder: Path) -> None:
    config = method.config
    files = []
    if config.command:
        method.command_files = {each.config.name: command_files(config, folder, each.config.name) for each in datasets}
        files = [file for of_dataset in method.command_files.values() for file in of_dataset]
    if config.predictions:
        for name, varies in (("dataset", len(datasets) > 1), ("split", any(each.n_splits != 1 for each in datasets))):
            if varies and name not in placeholders_in(config.predictions):
                raise ConfigError(
                    f"method {config.name}: each {name} needs a file of its own: put {{{name}}} in the path"
                )
        splits = [(each.config.name, split) for each in datasets for split in range(each.n_splits or MOST_GIVEN_SPLITS)]
        files = [predictions_file(config, folder, *split) for split in splits]
    method.file_hashes = {file: file_hash(file) for file in dict.fromkeys(files) if file.is_file()}


def _plan_dataset(
    config: DatasetConfig, experiment: Experiment, catalogue: dict[str, Entry], folder: Path
) -> PlannedDataset:
    entry = None if config.dataset is None else look_up(config.dataset, catalogue)
    has_own_splits = entry.official_splits > 0 if entry else bool(config.train or config.train_splits)
    prefers_own_splits = entry.protocol == "official" if entry else has_own_splits
    splits = config.splits or ("official" if prefers_own_splits else experiment.splits)
    official = splits == "official"
    if official and not has_own_splits:
        raise ConfigError(f"dataset {config.name} has no official split: give it a number of random `splits`")
    if official and config.test_share:
        raise ConfigError(f"dataset {config.name}: `test_share` is for random splits, so give it a number of `splits`")
    if not official and (config.filter or (entry and entry.filtered)):
        raise ConfigError(f"dataset {config.name}: its filter numbers the rows of the given split, so it has no others")

    if entry:
        origin = Origin(dataset=config.dataset, entry=entry, official=official)
    else:
        paths = {key: str((folder / Path(path).expanduser()).absolute()) for key, path in config.paths().items()}
        if (
            official
            and config.test
            and config.use_filter
            and not config.filter
            and (found := filter_beside(Path(paths["test"])))
        ):
            paths["filter"] = str(found)
        layout = Layout(**config.model_dump(include=set(Layout.model_fields)) | paths)
        origin = Origin(layout=layout, official=official)
    job = DatasetJob(
        origin=origin, n_splits=0 if official else int(splits), seed=experiment.seed, test_share=config.test_share
    )
    stamp = content_hash([origin.stamp(), job.model_dump(mode="json")])
    return PlannedDataset(config=config, job=job, folder=dataset_folder(stamp))
