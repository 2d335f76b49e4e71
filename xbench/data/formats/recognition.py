"""Telling a file's format from its content."""

import re
from itertools import islice

from xbench.data.formats.source import Source, excerpt

_SIGNATURES = {
    rb"\x80[\x02-\x05]": "a pickle, which could run code when loaded; save the matrices with scipy.sparse.save_npz",
    rb"\x93NUMPY": "a dense .npy array; save the matrix with scipy.sparse.save_npz",
    rb"\x89HDF": "an HDF5 file; save the matrices with scipy.sparse.save_npz",
    rb"PAR1": "a Parquet file; save it as CSV or JSON lines",
    rb"\xd0\xcf\x11\xe0": "an Excel workbook; save it as CSV",
    rb"\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a|.{257}ustar(\x00|  \x00)": "an archive other than zip; unpack it first",
    rb"version https://git-lfs": "a Git LFS pointer, not the data; fetch it with `git lfs pull`",
}
_FIRST_LINES = {
    "web page": r"<(!doctype\s+html|html|head|body)",
    "xml": r"<(\?xml|!doctype|!--|labels)",
    "arff": r"@(relation|attribute)\b",
    "repository": r"-?\d+\s+-?\d+\s+-?\d+\s*(#|$)",
    "pyxclib": r"-?\d+\s+-?\d+\s*(#|$)",
    "json_lines": r'\{\s*["\'}]|\[\s*\{|[\[{]$',
    "fasttext": r"__label__",
    "libsvm": r"[-+\d.,\s]*(qid|\d):[-+.\dni]\S*(\s+\S+:|\s*#|$)|\d+(,\s*\d+)*\s*(#|$)",
}
_LINES_SEEN = 50


def recognise(source: Source) -> str:
    """Name the reader's module, or else say "zip" or "xml". Text that is nothing else is taken for a table."""
    head = source.head(512)
    if source.is_zip():
        return _kind_of_zip(source)
    if head.startswith(b"MATLAB ") and head[126:128] in (b"IM", b"MI"):
        return "matlab"
    for signature, description in _SIGNATURES.items():
        if re.match(signature, head, re.DOTALL):
            raise source.error(f"it is {description}")

    stripped = (line.strip() for _, line in source.lines())
    lines = list(islice((line for line in stripped if line and line[0] not in "#%"), _LINES_SEEN))
    if not lines:
        raise source.error("it is empty, or holds only comments")
    starts = [line[:1000] for line in lines]
    kind = next((kind for kind, pattern in _FIRST_LINES.items() if re.match(pattern, starts[0], re.IGNORECASE)), None)
    if kind == "web page" or (kind == "xml" and any("<html" in start.lower() for start in starts)):
        raise source.error(f"it is a web page, not data, as a failed download leaves; it begins {excerpt(lines[0])}")
    return kind or _kind_of_later_lines(starts)


def _kind_of_later_lines(starts: list[str]) -> str:
    """Go by the other lines where the first is broken or has no labels, so that the right reader names the fault."""
    if any(re.search(r"(^| )__label__\S", start) for start in starts):
        return "fasttext"
    if sum(bool(re.match(r"[\d,]*\s*\d+:\S+( +\d+:|$)", start)) for start in starts) >= len(starts) / 2:
        return "libsvm"
    if any(start.lower().startswith("@attribute ") for start in starts):
        return "arff"
    return "table"


def _kind_of_zip(source: Source) -> str:
    names = [member.path.name for member in source.members()]
    if "workbook.xml" in names:
        raise source.error("it is an Excel workbook; save it as CSV")
    return "npz" if names and all(name.endswith(".npy") for name in names) else "zip"
