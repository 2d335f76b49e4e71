"""An experiment's file, and the changes that `--config` makes to it."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import BeforeValidator, Field, JsonValue, PositiveInt, model_validator

from xbench import environment
from xbench.data.catalogue import Layout, Propensity
from xbench.errors import ConfigError, unknown
from xbench.experiment.limits import Limits
from xbench.schema import Name, Schema, read_yaml, validated

RESERVED_NAMES = ("cells",)  # results/cells holds the cells of every experiment


def _check_splits(splits: Any) -> Any:
    if splits != "official" and not (str(splits).isdecimal() and int(splits) > 0):
        raise ValueError(f"{splits!r} is neither a number of random splits, from 1, nor 'official'")
    return splits


Splits: TypeAlias = Annotated[int | Literal["official"], BeforeValidator(_check_splits)]
Params: TypeAlias = dict[str, JsonValue]


class DatasetConfig(Layout):
    """A dataset of the catalogue, or one's own files."""

    name: Name
    dataset: str | None = None
    title: str | None = None
    splits: Splits | None = None
    test_share: Annotated[float, Field(gt=0, lt=1)] | None = None
    propensity: Propensity | None = None
    use_filter: bool = True
    optional: bool = False
    generated: bool = False

    @model_validator(mode="before")
    @classmethod
    def _expand(cls, content: Any) -> Any:
        return _named(content, by="dataset")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.dataset is None:
            self.check_layout()
        elif own := [key for key in Layout.model_fields if getattr(self, key)]:
            raise ValueError(f"`dataset` names an entry of the catalogue, so `{own[0]}` does not apply")
        return self


class MethodConfig(Schema):
    name: Name
    method: str
    params: Params = {}
    per_dataset: dict[str, Params] = {}

    @model_validator(mode="before")
    @classmethod
    def _expand(cls, content: Any) -> Any:
        return _named(content, by="method")


def _named(content: Any, by: str) -> Any:
    """An entry may be a bare name, and one without a `name` is called after what it refers to."""
    content = {by: content} if isinstance(content, str) else content
    return {"name": content[by], **content} if isinstance(content, dict) and by in content else content


class Experiment(Schema):
    """docs/configuration.md explains each key."""

    name: Name
    datasets: Annotated[list[DatasetConfig], Field(min_length=1)]
    methods: Annotated[list[MethodConfig], Field(min_length=1)]
    splits: Splits = 10
    seed: Annotated[int, Field(ge=0, lt=2**31)] = 0
    ks: Annotated[list[PositiveInt], Field(min_length=1)] = [1, 3, 5]
    keep_top: PositiveInt = 100
    threads: PositiveInt = 1
    limits: Limits = Limits()
    published: Literal["none", "fill", "beside"] = "none"

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.name.lower() in RESERVED_NAMES:
            raise ValueError(f"an experiment cannot be called {self.name!r}, since results/{self.name} is taken")
        for kind, entries in (("datasets", self.datasets), ("methods", self.methods)):
            [(name, uses)] = Counter(entry.name for entry in entries).most_common(1)
            if uses > 1:
                raise ValueError(f"{uses} {kind} are called {name!r}: give each a `name` of its own")
        if len(set(self.ks)) < len(self.ks):
            raise ValueError(f"ks has a repeat: {self.ks}")
        if max(self.ks) > self.keep_top:
            raise ValueError(f"ks goes up to {max(self.ks)}, but keep_top stores only {self.keep_top} labels a row")
        return self


def shipped_experiments() -> dict[str, Path]:
    return {path.stem: path for path in sorted((environment.bundled("workflows") / "experiments").glob("*.yaml"))}


def find_experiment(name_or_path: str, folder: Path) -> Path:
    """A shipped experiment by its name, or a file by its path from `folder`."""
    shipped, file = shipped_experiments(), folder / Path(name_or_path).expanduser()
    if name_or_path in shipped or file.is_file():
        return shipped.get(name_or_path, file)
    if file.suffix or "/" in name_or_path:
        raise ConfigError(f"there is no file {file}")
    raise ConfigError(unknown("experiment", name_or_path, shipped))


def load_experiment(path: Path, overrides: dict[str, Any] | None = None) -> Experiment:
    experiment = validated(Experiment, read_yaml(path), str(path))
    for method in experiment.methods:
        for name in method.per_dataset.keys() - (names := {dataset.name for dataset in experiment.datasets}):
            raise ConfigError(f"{path}: per_dataset of {method.name}: {unknown('dataset', name, names)}")
    if not overrides:
        return experiment

    if not isinstance(overrides.get("name", ""), str):  # Snakemake has made a number of it, and 1.10 is now 1.1
        raise ConfigError(f"--config: the name reads as {overrides['name']!r}: begin it with a letter")
    content = experiment.model_dump(exclude_defaults=True)
    changes = {
        key: _as_list(value) if key in ("datasets", "methods", "ks") else value for key, value in overrides.items()
    }
    # Naming one of the file's entries selects it, with its settings. A dataset that is asked for is not optional.
    for key, settings in (("datasets", {"optional": False}), ("methods", {})):
        if key in changes:
            entries = {entry["name"]: entry | settings for entry in content[key]}
            changes[key] = [entries.get(item, item) if isinstance(item, str) else item for item in changes[key]]
    return validated(Experiment, content | changes, "--config")


def _as_list(value: Any) -> list[Any]:
    if isinstance(value, list | dict):
        return value if isinstance(value, list) else [value]
    return [] if value is None else [item.strip() for item in str(value).split(",") if item.strip()]
