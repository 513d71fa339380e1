"""The candidate classifier: boosted trees and a small network, fitted with scikit-learn and run from plain arrays.

The log odds are the sum of the two. Trees find thresholds, and the network carries a trend on past the examples.
"""

import math
from typing import NamedTuple

import numpy as np

from localevents.compiled import kernel
from localevents.detect.features import NAMES
from localevents.records import UserError
from localevents.shipped import load_arrays, load_users_arrays

DEPTH = 3


class Classifier(NamedTuple):
    splits: np.ndarray  # trees by nodes: the feature that each tests; node n leads to 2n + 1 and 2n + 2
    limits: np.ndarray  # a value above its limit goes to the second
    leaves: np.ndarray
    hidden: np.ndarray  # features by units
    hidden_bias: np.ndarray
    output: np.ndarray
    output_bias: np.ndarray

    def log_odds(self, features: np.ndarray) -> np.ndarray:
        result = np.zeros(len(features))
        _run(self, features, np.zeros_like(self.hidden_bias), result)
        return result

    def arrays(self) -> dict[str, np.ndarray]:
        return self._asdict() | {"features": np.array(NAMES)}


def load_classifier(path: str | None = None) -> Classifier:
    """The shipped classifier, or one that `train` wrote."""
    arrays = load_users_arrays(path) if path else load_arrays("classifier")
    if "cluster_features" in arrays:
        raise UserError(f"{path} is for `classify --model`. The detector learns from `train --db` or `train --truth`.")
    if tuple(arrays.get("features", ())) != NAMES or not _fits_together(arrays):
        raise UserError(f"{path} is not a classifier for this version. Make it again with `localevents train`.")
    return Classifier(*(arrays[field] for field in Classifier._fields))


def _fits_together(arrays: dict[str, np.ndarray]) -> bool:
    """The kernel checks no index."""
    trees, units, nodes = len(arrays.get("splits", ())), len(arrays.get("output", ())), 2**DEPTH - 1
    shapes = (trees, nodes), (trees, nodes), (trees, nodes + 1), (len(NAMES), units), (units,), (units,), (1,)
    found = tuple(np.shape(arrays.get(field, 0)) for field in Classifier._fields)
    return found == shapes and bool(np.isin(arrays["splits"], range(len(NAMES))).all())


def threshold(sensitivity: float) -> float:
    """The probability at which a candidate is alerted: 0.5 by default, 0.95 at sensitivity 0 and 0.05 at 1."""
    return 0.95 - 0.9 * sensitivity


def probability(log_odds: float) -> float:
    return 1 / (1 + math.exp(-max(log_odds, -50)))


def log_odds_of(probability: float) -> float:
    return math.log(probability / (1 - probability))


@kernel
def _run(model: Classifier, features: np.ndarray, units: np.ndarray, result: np.ndarray) -> None:
    # A matrix product would round differently for each batch size.
    for row in range(len(features)):
        for unit in range(len(units)):
            units[unit] = model.hidden_bias[unit]
        for feature in range(features.shape[1]):
            value, weights = features[row, feature], model.hidden[feature]
            for unit in range(len(units)):
                units[unit] += value * weights[unit]
        total = model.output_bias[0]
        for unit in range(len(units)):
            total += max(units[unit], np.float32(0)) * model.output[unit]
        for tree in range(len(model.splits)):
            node = 0
            for _ in range(DEPTH):
                node = 2 * node + 1 + (features[row, model.splits[tree, node]] > model.limits[tree, node])
            total += model.leaves[tree, node - (2**DEPTH - 1)]
        result[row] = total
