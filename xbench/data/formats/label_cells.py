"""A row's labels in one string: `a,b`, `a;b`, `a|b`, or a list as JSON or Python spells it."""

import ast
import json
import re
import warnings
from collections.abc import Iterator
from typing import Any

from xbench.data.formats.parts import Documents, tidy
from xbench.data.formats.source import Source, excerpt

_SEPARATORS = ",;|"


def label_lists(parts: list[Documents], separator: str | None) -> list[list[str] | list[int]]:
    """Return each row's labels. The separator, unless given, is decided once for all parts."""
    separator = separator or _separator(parts)
    return [
        _split(part.source, labels, separator, line) if isinstance(labels, str) else labels
        for part in parts
        for labels, line in zip(part.labels, part.lines, strict=True)
    ]


def names_in(source: Source, items: Any, line: int) -> list[str]:
    if not isinstance(items, list | tuple | set) or not all(type(item) in (str, int) for item in items):
        raise source.error(f"expected a list of label names, but found {excerpt(str(items))}", line)
    if len(items) > 2 and set(map(str, items)) <= {"0", "1"}:
        raise source.error("the labels look like a 0/1 vector; list the names or ids of the row's labels", line)
    names = [name for item in items if (name := tidy(str(item)))]
    if any(re.search("[\ud800-\udfff]", name) for name in names):
        raise source.error("a label's name holds half of an escaped character", line)
    return names


def spell(names: list[str]) -> str:
    """One cell that reads back as `names` with no separator named, and that no spreadsheet takes for a formula."""
    if names and all(re.fullmatch(r"\w[\w./:+#-]*", name) for name in names):
        return "|".join(names)
    return json.dumps(names, ensure_ascii=False)


def _is_list(cell: str) -> bool:
    return bool(re.match(r"""\s*(\[\s*(['"\]]|\d+\s*[,\]])|[({]\s*['"])""", cell))


def _split(source: Source, cell: str, separator: str, line: int) -> list[str]:
    if _is_list(cell):
        return names_in(source, _parse_list(source, cell.strip(), line), line)
    return names_in(source, cell.split(None if separator == " " else separator), line)


def _parse_list(source: Source, cell: str, line: int) -> Any:
    try:
        return json.loads(cell)
    except (ValueError, RecursionError):
        pass
    # Matched first, so that only flat lists are evaluated, and NumPy's ['a' 'b'] is not taken for ['ab'].
    item = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|\d++"""
    if flat := re.fullmatch(rf"[\[({{]((?:{item}|[\s,])*+)[\])}}]", cell):
        try:
            with warnings.catch_warnings(action="ignore"):  # of unknown escapes
                return [ast.literal_eval(token) for token in re.findall(item, flat[1])]
        except (SyntaxError, ValueError):
            pass
    raise source.error(f"the list of labels {excerpt(cell)} is broken", line)


def _plain_cells(parts: list[Documents]) -> Iterator[tuple[Source, str, int]]:
    for part in parts:
        for cell, line in zip(part.labels, part.lines, strict=True):
            if isinstance(cell, str) and not _is_list(cell):
                yield part.source, cell.strip(), line


def _separator(parts: list[Documents]) -> str:
    seen: set[str] = set()
    for source, cell, line in _plain_cells(parts):
        seen.update(mark for mark in _SEPARATORS if mark in cell)
        if len(seen) > 1:
            marks = " or by ".join(map(repr, sorted(seen)))
            raise source.error(f"labels could be separated by {marks}; say which as label_separator", line)
    if seen:
        return seen.pop()
    for source, cell, line in _plain_cells(parts):
        if len(cell.split()) > 1 and not all(word.isdecimal() for word in cell.split()):
            advice = "give label_separator ' ' for several, or ',' for one"
            raise source.error(f"{excerpt(cell)} could be one label or several; {advice}", line)
    return " "
