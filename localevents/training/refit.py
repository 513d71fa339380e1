"""Corrects a classifier by a user's own examples, which are too few to fit a new one on."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from localevents.detect.classifier import Classifier
from localevents.records import UserError
from localevents.training.examples import TrainingSet

FEWEST_OF_EACH = 3
SLOPE_PENALTY, BIAS_PENALTY = 20.0, 2.0
HARDEST = 5  # false clumps kept for each event; the rest are plainly nothing, and teach nothing
FOLDS = 5


class Examples(NamedTuple):
    features: np.ndarray
    is_event: np.ndarray

    def only(self, rows: np.ndarray) -> "Examples":
        return Examples(self.features[rows], self.is_event[rows])


def deciding_examples(model: Classifier, training_set: TrainingSet) -> Examples:
    """The best-scored candidate of each event and of each false clump: the one that decides whether it alerts."""
    training_set = training_set.only(training_set.worth > 0)
    best_first = np.argsort(-model.log_odds(training_set.features), kind="stable")
    rows = best_first[np.sort(np.unique(training_set.group[best_first], return_index=True)[1])]
    events, others = rows[training_set.is_event[rows]], rows[~training_set.is_event[rows]]
    return Examples(training_set.features, training_set.is_event).only(
        np.append(events, others[: HARDEST * len(events)])
    )


def is_enough(examples: Examples) -> bool:
    return bool(min(examples.is_event.sum(), (~examples.is_event).sum()) >= FEWEST_OF_EACH)


def require_enough(examples: Examples) -> None:
    if not is_enough(examples):
        raise UserError(
            f"Training needs at least {FEWEST_OF_EACH} real events and {FEWEST_OF_EACH} false ones, "
            f"but there are {examples.is_event.sum()} and {(~examples.is_event).sum()}."
        )


def adapt(model: Classifier, examples: Examples) -> Classifier:
    """Adds a penalised logistic regression to the model's log odds."""
    require_enough(examples)
    return _corrected(model, examples)


def summary(model: Classifier, examples: Examples) -> str:
    before, after = mistakes(model, examples)
    return (
        f"Learned from {len(examples.is_event):,} examples, of which {examples.is_event.sum():,} are events.\n"
        f"The shipped weights get {before:,} wrong, and the new ones {after:,} (cross-validated)."
    )


def mistakes(model: Classifier, examples: Examples) -> tuple[int, int]:
    """How many examples the model gets wrong, and how many it does once corrected by the other examples."""
    fold = np.arange(len(examples.is_event)) % FOLDS
    after = sum(_wrong(_corrected(model, examples.only(fold != k)), examples.only(fold == k)) for k in range(FOLDS))
    return _wrong(model, examples), after


def _wrong(model: Classifier, examples: Examples) -> int:
    return int(((model.log_odds(examples.features) >= 0) != examples.is_event).sum())


def correction(earlier: np.ndarray, examples: Examples) -> tuple[np.ndarray, float]:
    """The slopes and bias to add to a model that gives the examples the log odds `earlier`."""
    features = examples.features
    mean, spread = features.mean(axis=0), features.std(axis=0) + 0.2
    design = np.column_stack([np.ones(len(features)), (features - mean) / spread])
    penalty = np.r_[BIAS_PENALTY, np.full(len(mean), SLOPE_PENALTY)]

    # scikit-learn's regressions take no offset.
    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds = earlier + design @ weights
        value = np.logaddexp(0, odds).sum() - odds @ examples.is_event + penalty @ weights**2 / 2
        return value, (expit(odds) - examples.is_event) @ design + penalty * weights

    weights = minimize(loss, np.zeros(len(penalty)), jac=True, method="L-BFGS-B").x
    slopes = weights[1:] / spread
    return slopes, float(weights[0] - slopes @ mean)


def _corrected(model: Classifier, examples: Examples) -> Classifier:
    slopes, bias = correction(model.log_odds(examples.features), examples)
    # Two rectified units of opposite sign add up to a straight line.
    return model._replace(
        hidden=np.column_stack([model.hidden, slopes, -slopes]).astype(np.float32, order="C"),
        hidden_bias=np.append(model.hidden_bias, [0, 0]).astype(np.float32),
        output=np.append(model.output, [1, -1]).astype(np.float32),
        output_bias=(model.output_bias + bias).astype(np.float32),
    )
