"""What this process ran on, and what it used."""

import os
import platform
import re
import resource
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path
from typing import Any

from xbench.environment import PACKAGE

LIBRARIES = {"numpy": "numpy", "scipy": "scipy", "sklearn": "scikit-learn", "torch": "torch", "numba": "numba"}


def provenance(device: Any) -> dict[str, Any]:
    used = {name: version(name) for module, name in LIBRARIES.items() if module in sys.modules}
    on_gpu = str(device).startswith("cuda") and "torch" in sys.modules
    return {
        "versions": {"xbench": version("xmc-bench"), "python": platform.python_version(), **used},
        "commit": _commit(),
        "cpu": _field_of("/proc/cpuinfo", "model name") or platform.machine(),
        "gpu": sys.modules["torch"].cuda.get_device_name(device) if on_gpu else None,
        "threads": os.environ.get("OMP_NUM_THREADS"),
    }


def peak_memory_mb() -> float:
    # On Linux, getrusage starts from the peak of the parent process.
    if high_water_mark := _field_of("/proc/self/status", "VmHWM"):
        return int(high_water_mark.split()[0]) / 2**10
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def _commit() -> str | None:
    """Of the checkout that xbench runs from, if it does."""
    if not (PACKAGE.parent / ".git").exists():
        return None
    command = ["git", "--no-optional-locks", "describe", "--always", "--dirty", "--abbrev=12"]
    try:
        return subprocess.run(command, cwd=PACKAGE, capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return None


def _field_of(path: str, name: str) -> str | None:
    text = Path(path).read_text(errors="replace") if Path(path).exists() else ""
    found = re.search(rf"^{name}\s*:\s*(.+)$", text, re.MULTILINE)
    return found[1] if found else None
