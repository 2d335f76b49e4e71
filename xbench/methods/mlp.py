from dataclasses import dataclass

import numpy as np
from pydantic import PositiveInt
from scipy.sparse import csr_array
from torch import Tensor, nn

from xbench.matrices import Matrix
from xbench.neural.batches import Batch, Features
from xbench.neural.estimator import NeuralMethod
from xbench.neural.layers import SparseLinear, softmax_loss
from xbench.neural.network import Network


class OneHiddenLayer(Network):
    def __init__(self, settings: "MLP") -> None:
        super().__init__()
        self.encoder = SparseLinear(settings.n_features_in_, settings.width, settings.feature_dropout)
        self.dropout = nn.Dropout(settings.dropout)
        self.output = nn.Linear(settings.width, settings.n_labels_)

    def logits(self, features: Features) -> Tensor:
        return self.output(self.dropout(self.encoder(features).relu()))

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        return {"loss": softmax_loss(self.logits(batch.features), batch.sets)}


@dataclass(eq=False, repr=False, kw_only=True)
class MLP(NeuralMethod[OneHiddenLayer]):
    """One hidden ReLU layer and a softmax over the labels, whose optimum ranks by marginal probability.

    Parameters
    ----------
    width : the number of hidden units

    The others are those of `NeuralMethod`.
    """

    width: PositiveInt = 512

    title = "MLP"
    grid = {"width": [256, 512, 1024], "feature_dropout": [0.0, 0.1, 0.3], "learning_rate": [1e-3, 3e-3]}

    def _build(self, Y: csr_array) -> OneHiddenLayer:
        return OneHiddenLayer(self)

    def decision_function(self, X: Matrix) -> np.ndarray:
        return self._score_matrix(self._apply(lambda rows: self.network_.logits(rows).float().softmax(-1), X))
