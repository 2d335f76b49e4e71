from dataclasses import dataclass

import numpy as np
from pydantic import PositiveInt
from scipy.sparse import csr_array
from torch import Tensor, nn

from xbench.matrices import Matrix
from xbench.neural.batches import Batch
from xbench.neural.estimator import NeuralMethod
from xbench.neural.layers import SparseLinear, softmax_loss
from xbench.neural.training import Network


class OneHiddenLayer(Network):
    def __init__(self, layers: nn.Sequential) -> None:
        super().__init__()
        self.logits = layers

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
        encoder = SparseLinear(self.n_features_in_, self.width, self.feature_dropout)
        output = nn.Linear(self.width, self.n_labels_)
        return OneHiddenLayer(nn.Sequential(encoder, nn.ReLU(), nn.Dropout(self.dropout), output))

    def decision_function(self, X: Matrix) -> np.ndarray:
        return self._score_matrix(self._apply(lambda rows: self.network_.logits(rows).float().softmax(-1), X))
