"""From one score a split to a mean and a sample standard deviation."""

from typing import NamedTuple

import pandas as pd


class Summary(NamedTuple):
    mean: float
    std: float | None
    """None for one split."""
    splits: int


def aggregate(scores: pd.DataFrame) -> dict[tuple[str, str, str], Summary]:
    """Summaries by dataset, method and metric."""
    groups = scores.groupby(["dataset", "method", "metric"])["value"].agg(["mean", "std", "count"])
    return {key: Summary(mean, std if count > 1 else None, count) for key, mean, std, count in groups.itertuples()}
