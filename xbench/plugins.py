"""The package that plugins are modules of. Its folder is in the environment, so that child processes find it too."""

import os
from pathlib import Path

VARIABLE = "XBENCH_PLUGINS"

__path__ = [os.environ.get(VARIABLE, "plugins")]


def use_folder(folder: Path) -> None:
    __path__[:] = [str(folder)]
    os.environ[VARIABLE] = str(folder)
