"""The ranking that is best for the propensity-scored metrics."""

import numpy as np

from xbench.errors import RankingError
from xbench.matrices import Matrix
from xbench.metrics.propensity import DEFAULT_A, DEFAULT_B, inverse_propensities
from xbench.ranking import PADDING, Ranked, checked_ranking

ROUNDING = 1e-5


def rank_by_propensity(
    labels: np.ndarray, probabilities: np.ndarray, train: Matrix, A: float = DEFAULT_A, B: float = DEFAULT_B
) -> Ranked:
    """Order what `predict_topk` returned by probability times inverse propensity, which is a label's expected gain.

    Only ranked labels can move up, so ask for many more than will be scored.
    """
    weights = inverse_propensities(train, A, B)
    labels, probabilities = checked_ranking((labels, probabilities), len(labels), len(weights))
    ranked = labels != PADDING
    if ((probabilities[ranked] < 0) | (probabilities[ranked] > 1 + ROUNDING)).any():
        raise RankingError("ranking by propensity needs probabilities, but some scores are outside 0 to 1")
    gains = np.where(ranked, probabilities * weights[labels], -np.inf)
    order = np.lexsort((labels, -gains), axis=1)
    return np.take_along_axis(labels, order, axis=1), np.take_along_axis(gains, order, axis=1)
