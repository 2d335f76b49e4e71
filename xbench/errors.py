"""Errors whose message is meant for the user: the command line prints them with no traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class XbenchError(ValueError):
    """Something that the user can put right."""


class DataError(XbenchError):
    """A dataset is broken, ambiguous or cannot be had."""


class ConfigError(XbenchError):
    """An experiment, a catalogue or a method's parameter is not valid."""


class RankingError(XbenchError):
    """A ranking, or the scores behind it, cannot be evaluated."""


def unknown(kind: str, name: str, valid: Iterable[str]) -> str:
    """Say that `name` is no `kind`, and what was probably meant."""
    choices = sorted(valid)
    if nearest := get_close_matches(name.lower(), choices, n=1):
        return f"unknown {kind} {name!r}; did you mean {nearest[0]!r}?"
    return f"unknown {kind} {name!r}; " + (f"choose from {', '.join(choices)}" if choices else "there are none")
