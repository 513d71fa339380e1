"""The cluster classifier: small neural networks fitted with scikit-learn, folded into one and run from plain arrays."""

import math
from typing import NamedTuple

import numpy as np

from localevents.compiled import kernel
from localevents.detect.features import NAMES
from localevents.records import UserError
from localevents.shipped import load_arrays, load_users_arrays


class Network(NamedTuple):
    hidden: np.ndarray  # features by units
    hidden_bias: np.ndarray
    output: np.ndarray
    output_bias: np.ndarray

    def log_odds(self, features: np.ndarray) -> np.ndarray:
        result = np.zeros(len(features))
        _run(self, features, np.zeros_like(self.hidden_bias), result)
        return result

    def probability(self, features: np.ndarray) -> np.ndarray:
        return np.array([1 / (1 + math.exp(-max(odds, -50))) for odds in self.log_odds(features).tolist()])


def load_network(path: str | None = None) -> Network:
    """The shipped classifier, or one that `train` wrote."""
    arrays = load_users_arrays(path) if path else load_arrays("classifier")
    if tuple(arrays.get("features", ())) != NAMES:
        raise UserError(f"{path} is not a classifier for this version. Make it again with `localevents train`.")
    return Network(*(arrays[field] for field in Network._fields))


def network_arrays(network: Network) -> dict[str, np.ndarray]:
    return network._asdict() | {"features": np.array(NAMES)}


def threshold(sensitivity: float) -> float:
    """The probability at which a candidate is alerted: 0.5 by default, 0.95 at sensitivity 0 and 0.05 at 1."""
    return 0.95 - 0.9 * sensitivity


@kernel
def _run(network: Network, features: np.ndarray, units: np.ndarray, result: np.ndarray) -> None:
    # A matrix product would round differently for each batch size.
    for row in range(len(features)):
        for unit in range(len(units)):
            units[unit] = network.hidden_bias[unit]
        for feature in range(features.shape[1]):
            value, weights = features[row, feature], network.hidden[feature]
            for unit in range(len(units)):
                units[unit] += value * weights[unit]
        total = network.output_bias[0]
        for unit in range(len(units)):
            total += max(units[unit], np.float32(0)) * network.output[unit]
        result[row] = total
