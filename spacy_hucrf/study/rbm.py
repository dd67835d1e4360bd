"""Pre-training θ as a restricted Boltzmann machine: the paper's row R."""

import numpy as np

from ..kernels._features import Batch
from ..model.hucrf import Hucrf
from ._rbm import contrastive_divergence

RATE = 0.005


def train_rbm(model: Hucrf, batch: Batch, tokens: np.ndarray, seed: int) -> float:
    """Returns how many features the reconstructions changed."""
    parameters, featurizer = model.parameters, model.featurizer
    keys = featurizer.extractor.expand(batch, tokens)[0]
    rows = parameters.table.find(keys).reshape(-1, len(featurizer.templates))
    return contrastive_divergence(parameters.theta, parameters.bias, rows, model.hidden, RATE, seed)
