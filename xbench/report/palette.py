"""Each method's colour and marker, the same in every plot and on the page."""

from typing import NamedTuple

from xbench.experiment.results import MethodResult

COLOURS = ("#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#8c8c8c")
"""Okabe and Ito's, for colour-blind readers. Grey replaces black and yellow, so each shows on light and dark."""
MARKERS = "osD^vPX*"
"""One more than the colours, so that 56 methods differ in one or the other."""


class Style(NamedTuple):
    colour: str
    marker: str


def styles(methods: list[MethodResult]) -> dict[str, Style]:
    """The settings of a sweep share their entry's colour."""
    entries: dict[str, list[str]] = {}
    for method in methods:
        entries.setdefault(method.entry or method.name, []).append(method.name)
    return {
        name: Style(COLOURS[number % len(COLOURS)], MARKERS[(number + place) % len(MARKERS)])
        for number, names in enumerate(entries.values())
        for place, name in enumerate(names)
    }
