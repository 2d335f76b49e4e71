"""Learning what methods declare without importing them here: a subprocess does, and its answers are cached.

That keeps torch and numba out of Snakemake's own process, and makes planning quick.
"""

import inspect
import json
import subprocess
import sys
import traceback
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from xbench.errors import ConfigError, XbenchError, unknown
from xbench.experiment.keys import content_hash
from xbench.experiment.registry import load_method
from xbench.files import write_json

FILLED_BY_HARNESS = ("random_state", "device", "propensity")


class Question(BaseModel):
    name: str
    file: Path
    source_hash: str
    params: dict[str, Any]


class Answer(BaseModel):
    title: str | None
    declared: list[str]
    wraps: dict[str, str]
    params: dict[str, Any]
    """The parameters that were set, in their declared types, less those that equal their defaults."""


def inspect_methods(questions: list[Question], cache: Path) -> list[Answer]:
    inspector = Path(__file__).read_text(encoding="utf-8")
    paths = [cache / f"{content_hash([inspector, each.source_hash, each.params])}.json" for each in questions]
    unanswered = {
        str(path): each.model_dump(mode="json")
        for path, each in zip(paths, questions, strict=True)
        if not path.exists()
    }
    if unanswered:
        command = [sys.executable, "-P", "-m", __name__]
        result = subprocess.run(command, input=json.dumps(unanswered), capture_output=True, text=True, check=False)
        if result.returncode:
            raise ConfigError(result.stderr.strip() or f"importing the methods crashed, with code {result.returncode}")
    return [Answer.model_validate_json(path.read_bytes()) for path in paths]


def _answer(question: Question) -> Answer:
    method = load_method(question.file)
    signature = inspect.signature(method).parameters
    for name, parameter in signature.items():
        if parameter.default is parameter.empty:
            raise ConfigError(f"parameter {name} must be a keyword with a default")
    for name in question.params.keys() - signature.keys():
        raise ConfigError(unknown("parameter", name, signature))
    checked = method(**question.params).checked_params()
    # The harness would overwrite a seed that is not passed on, even one that equals the default.
    changed = [
        name
        for name in question.params
        if name in FILLED_BY_HARNESS or repr(checked[name]) != repr(signature[name].default)
    ]
    params = {name: checked[name] for name in changed}
    return Answer(title=method.title, declared=list(signature), wraps=method.wraps, params=params)


def _main() -> None:
    for path, content in json.load(sys.stdin).items():
        question = Question(**content)
        try:
            write_json(Path(path), _answer(question).model_dump(mode="json"))
        except XbenchError as error:
            sys.exit(f"method {question.name}: {error}")
        except Exception as error:
            frames = [
                frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(question.file)
            ]
            line = f", line {frames[-1].lineno}" if frames else ""
            sys.exit(f"method {question.name}: {question.file}{line}: {type(error).__name__}: {error}")


if __name__ == "__main__":
    _main()
