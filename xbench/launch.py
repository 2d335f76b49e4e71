"""Starting the workflow from any folder."""

import json
import os
import sys
from pathlib import Path
from typing import NoReturn

from xbench.environment import bundled
from xbench.experiment.config import find_experiment


def launch(experiment: str, cores: str, snakemake_arguments: list[str]) -> NoReturn:
    """Become Snakemake's command line. Its Python interface would ignore the profile."""
    # Snakemake reads a --config value as YAML, and keeps only the last --config.
    setting = "experiment=" + json.dumps(str(find_experiment(experiment, Path.cwd())), ensure_ascii=False)
    arguments = [part for each in snakemake_arguments for part in _split_config(each)]
    places = [place for place, argument in enumerate(arguments) if argument in ("--config", "-C")]
    if places:
        arguments.insert(places[-1] + 1, setting)
    else:
        arguments += ["--config", setting]
    workflow = ["--snakefile", str(bundled("Snakefile")), "--workflow-profile", str(bundled("profiles") / "default")]
    os.execv(sys.executable, [sys.executable, "-P", "-m", "snakemake", "all", *workflow, "--cores", cores, *arguments])


def _split_config(argument: str) -> list[str]:
    return argument.split("=", 1) if argument.startswith("--config=") else [argument]
