from dataclasses import dataclass
from typing import Self

import numpy as np
from pydantic import PositiveFloat

import xbench
from xbench.matrices import Matrix
from xbench.solvers.ridge import RidgeRegression
from xbench.solvers.scaling import Scaler, Scaling


@dataclass(eq=False, repr=False, kw_only=True)
class Ridge(xbench.Method):
    """One ridge regression a label, with a bias.

    Parameters
    ----------
    alpha : the penalty on the squared weights, the bias included
    scaling : "unit" rows, "tfidf" and then unit rows, or "none"
    """

    alpha: PositiveFloat = 1.0
    scaling: Scaling = "unit"

    title = "Ridge"
    grid = {"alpha": [0.1, 0.3, 1.0, 3.0, 10.0], "scaling": ["unit", "tfidf"]}

    def fit(self, X: Matrix, Y: Matrix) -> Self:
        X, Y = self._training_data(X, Y)
        self.scaler_ = Scaler(self.scaling, X)
        self.regression_ = RidgeRegression(self.scaler_(X), Y, self.alpha)
        return self

    def decision_function(self, X: Matrix) -> np.ndarray:
        X = self._test_data(X)
        return self.regression_.predict(self.scaler_(X))
