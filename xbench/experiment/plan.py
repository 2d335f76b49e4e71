"""An experiment resolved against the catalogue, the methods' code and the files on this machine."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel

from xbench.data.catalogue import DEFAULT_PROPENSITY, Entry, Layout, load_catalogue, look_up
from xbench.data.local_files import filter_beside
from xbench.errors import ConfigError
from xbench.experiment.config import DatasetConfig, Experiment, MethodConfig
from xbench.experiment.inspection import Answer, Question, inspect_methods
from xbench.experiment.jobs import WORK, CellJob, DatasetJob, DatasetRecord, Document, Origin, dataset_folder
from xbench.experiment.keys import content_hash, source_hash
from xbench.experiment.registry import find_method, wrapped_versions


class PlannedDataset(BaseModel):
    config: DatasetConfig
    job: DatasetJob
    folder: Path

    @property
    def record_path(self) -> Path:
        return self.folder / "record.json"

    def record(self) -> DatasetRecord:
        if self.record_path.exists():
            return DatasetRecord.read(self.record_path)
        return DatasetRecord(problem="the step that reads it did not finish")

    @property
    def propensity(self) -> tuple[float, float]:
        entry = self.job.origin.entry
        return self.config.propensity or (entry.propensity if entry else DEFAULT_PROPENSITY)


class PlannedMethod(BaseModel):
    config: MethodConfig
    file: Path
    source_hash: str
    by_dataset: dict[str, Answer] = {}
    libraries: dict[str, str] = {}


class PlannedCell(NamedTuple):
    method: str
    job: CellJob


class Plan(Document):
    """Fixed when a run starts, so that an edit made during the run cannot mix into its results."""

    experiment: Experiment
    datasets: list[PlannedDataset]
    methods: list[PlannedMethod]

    @property
    def path(self) -> Path:
        return WORK / "plans" / f"{content_hash(self.model_dump(mode='json'))}.json"

    def cells(self, dataset: PlannedDataset) -> Iterator[PlannedCell]:
        """A dataset's cells, once it has been read: their keys depend on what it holds."""
        record = dataset.record()
        if record.arrays is None:
            return
        for method in self.methods:
            for split, fingerprint in enumerate(record.split_fingerprints):
                job = CellJob(
                    description=f"{method.config.name} on {dataset.config.name}, split {split}",
                    method_file=method.file,
                    source_hash=method.source_hash,
                    libraries=method.libraries,
                    params=self._params(method.by_dataset[dataset.config.name], dataset, split),
                    depth=self.experiment.keep_top,
                    threads=self.experiment.threads,
                    limits=self.experiment.limits,
                    arrays=record.arrays,
                    splits=dataset.folder / "splits.npz",
                    split=split,
                    split_fingerprint=fingerprint,
                )
                yield PlannedCell(method.config.name, job)

    def _params(self, answer: Answer, dataset: PlannedDataset, split: int) -> dict[str, Any]:
        filled = {
            "random_state": self.experiment.seed + split,
            "device": "auto",
            "propensity": list(dataset.propensity),
        }
        return {name: value for name, value in filled.items() if name in answer.declared} | answer.params


def make_plan(experiment: Experiment, folder: Path) -> Plan:
    """Check all that can be checked before anything runs. Paths, and `plugins`, count from `folder`."""
    catalogue = load_catalogue()
    datasets = [_plan_dataset(config, experiment, catalogue, folder) for config in experiment.datasets]
    methods = []
    for config in experiment.methods:
        file = find_method(config.method, folder / "plugins")
        methods.append(PlannedMethod(config=config, file=file, source_hash=source_hash(file)))

    pairs = [(method, dataset.name) for method in methods for dataset in experiment.datasets]
    questions = [
        Question(
            name=method.config.name,
            file=method.file,
            source_hash=method.source_hash,
            params=method.config.params | method.config.per_dataset.get(dataset, {}),
        )
        for method, dataset in pairs
    ]
    for (method, dataset), answer in zip(pairs, inspect_methods(questions, WORK / "methods"), strict=True):
        method.by_dataset[dataset] = answer
        method.libraries = wrapped_versions(method.config.name, answer.wraps)
    return Plan(experiment=experiment, datasets=datasets, methods=methods)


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
