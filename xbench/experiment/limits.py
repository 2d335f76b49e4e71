"""How much memory a cell may use, and the answer of a method that expects to need more."""

import os
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel, PositiveFloat

from xbench.schema import Schema

GB = 2**30
OWN_GROUPS, GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


class Limits(Schema):
    """For each cell."""

    memory_gb: PositiveFloat | None = None


class Declined(BaseModel):
    """A result like any other. It holds until the limit that it names is raised."""

    needs_gb: float
    limit_gb: float

    def __str__(self) -> str:
        return f"it would need about {self.needs_gb:,.1f} GB of memory, and the limit was {self.limit_gb:,.4g} GB"


def memory_limit_gb(configured: float | None) -> float:
    """The experiment's limit, or else all that this machine, container or batch job has."""
    if configured is not None:
        return configured
    installed = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return round(min([installed, *_group_limits()]) / GB, 1)


def _group_limits() -> Iterator[int]:
    """The limits of this process's control groups and of those above them, in either version of Linux's files."""
    for line in OWN_GROUPS.read_text().splitlines() if OWN_GROUPS.exists() else []:
        group = Path(line.split(":", 2)[2].lstrip("/"))
        for place in (group, *group.parents):
            for file in (GROUPS / place / "memory.max", GROUPS / "memory" / place / "memory.limit_in_bytes"):
                if os.access(file, os.R_OK) and (text := file.read_text().strip()).isdecimal():
                    yield int(text)
