"""What a reader is asked, and what it gives back for one file."""

from dataclasses import dataclass, field
from typing import Any

from scipy.sparse import csr_array

from xbench.data.formats.source import Source


@dataclass(frozen=True)
class Options:
    """What the user says about a file, beyond its path."""

    labels: Source | None = None
    text_column: str | None = None
    label_column: str | None = None
    label_separator: str | None = None


@dataclass
class Matrices:
    """One file's features and labels."""

    source: Source
    format: str
    X: csr_array
    Y: csr_array
    label_names: list[str] | None = None
    attributes: list[Any] | None = None
    """The file's description of its columns, which training and test files must share."""

    @property
    def n_rows(self) -> int:
        return int(self.X.shape[0])


@dataclass
class Documents:
    """One file's raw text. A row's labels are names, ids, or a string that is yet to be split."""

    source: Source
    format: str
    texts: list[str] = field(default_factory=list)
    labels: list[list[str] | list[int] | str] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)

    @property
    def n_rows(self) -> int:
        return len(self.texts)

    def add(self, text: str, labels: list[str] | list[int] | str, line: int) -> None:
        self.texts.append(text)
        self.labels.append(labels)
        self.lines.append(line)
