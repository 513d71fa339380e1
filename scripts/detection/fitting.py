"""Fits the classifier to groups of candidates (multiple-instance learning).

An event is found if any one of its candidates scores high, and a false clump alerts if any one of its candidates does.
So each round weighs most the candidates that the round before scored highest, and also an event's earliest.
"""

import warnings

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from localevents.detect.classifier import DEPTH, Classifier
from localevents.detect.features import NAMES
from localevents.training.examples import TrainingSet

EARLY_SHARE = 0.3
EVENT_WORTH = 1.15
TREES_SHARE = 0.6
TREES = 150
SAMPLE = 30_000
BINS = 48
FITS, ROUNDS = 4, 3
LEAN = 0.5  # log odds; a stream that it has not seen scores lower than those that it has

# What can only count for an event, and what only against. With so few events, trees would otherwise learn accidents.
RISING = """witness attending people happening happening_first happening_second happening_third happening_total cohesion
theme theme_second theme_total theme_share theme_tag theme_people theme_focus theme_rarity linked burst burst_ratio
humanity visitors visitor_count voices activity activity_ratio cell_activity voronoi mood voronoi_mood agreement
wide_voices"""
FALLING = """broadcast advert automated figurative routine chatter copies regulars theme_habit backdrop span pace
too_wide"""


def fit(examples: TrainingSet) -> Classifier:
    """The mean of several fits, since which candidates one fit comes to rely on is partly chance."""
    examples, rng = examples.only(examples.worth > 0), np.random.default_rng(0)
    splits, limits, leaves, hidden, hidden_bias, output, output_bias = zip(
        *(_fit_once(examples, rng) for _ in range(FITS)), strict=True
    )
    trees = np.vstack(splits), np.vstack(limits), np.vstack(leaves) / FITS
    return Classifier(
        *trees, np.hstack(hidden), np.hstack(hidden_bias), np.hstack(output) / FITS, sum(output_bias) / FITS + LEAN
    )


def _fit_once(examples: TrainingSet, rng: np.random.Generator) -> Classifier:
    scores = np.zeros(len(examples.group))
    for left in range(ROUNDS - 1, -1, -1):
        weights = _weights(examples, scores, first=not scores.any())
        # Most candidates are plainly nothing. A sample of those, weighted up, teaches as much.
        chance = np.minimum(1, weights * np.where(examples.is_event, 20, 1) * np.maximum(_need(scores), 0.02))
        chance = np.minimum(1, chance * max(1, SAMPLE / chance.sum()))
        seed = int(rng.integers(1 << 30))
        kept = rng.random(len(chance)) < chance
        sample = examples.features[kept], examples.is_event[kept], weights[kept] / chance[kept]
        splits, limits, leaves, base = _fit_trees(*sample, TREES // 2 if left else TREES, seed)
        hidden, hidden_bias, output, output_bias = _fit_networks(*sample, 1 if left else 2, seed)
        output_bias = TREES_SHARE * base + (1 - TREES_SHARE) * output_bias
        floats = limits, TREES_SHARE * leaves, hidden, hidden_bias, (1 - TREES_SHARE) * output, output_bias
        model = Classifier(splits, *(np.ascontiguousarray(array, np.float32) for array in floats))
        scores = model.log_odds(examples.features)
    return model


def _need(scores: np.ndarray) -> np.ndarray:
    return np.minimum(1, 20 * np.exp(np.minimum(scores, 0))) if scores.any() else np.full(len(scores), 0.1)


def _weights(examples: TrainingSet, scores: np.ndarray, first: bool) -> np.ndarray:
    group = np.unique(examples.group, return_inverse=True)[1]
    order = np.argsort(group, kind="stable")
    rank = np.empty(len(group))
    rank[order] = np.arange(len(group)) - np.searchsorted(group[order], group[order])

    def shares(values: np.ndarray) -> np.ndarray:
        return values / np.bincount(group, values)[group]

    best, early = shares(np.exp(scores)), shares(1 / (rank + 2) ** 2)
    share = 1.0 if first else EARLY_SHARE
    return examples.worth * np.where(examples.is_event, EVENT_WORTH * (share * early + (1 - share) * best), best)


def _fit_trees(
    features: np.ndarray, labels: np.ndarray, weights: np.ndarray, trees: int, seed: int
) -> tuple[np.ndarray, ...]:
    slopes = [(name in RISING.split()) - (name in FALLING.split()) for name in NAMES]
    model = HistGradientBoostingClassifier(
        learning_rate=12 / trees, max_iter=trees, max_depth=DEPTH, min_samples_leaf=30, l2_regularization=3,
        max_features=0.3, max_bins=BINS, monotonic_cst=slopes, early_stopping=False, random_state=seed,
    ).fit(_binned(features), labels, sample_weight=weights)  # fmt: skip
    inner = 2**DEPTH - 1
    splits, limits = np.zeros((trees, inner), np.uint8), np.zeros((trees, inner))
    leaves = np.zeros((trees, inner + 1))
    # scikit-learn has no public view of these trees, so the result is checked against its own predictions.
    for tree, (predictor,) in enumerate(model._predictors):
        nodes = [predictor.nodes[0]]
        for index in range(inner):
            node = nodes[index]
            splits[tree, index], limits[tree, index] = node["feature_idx"], node["num_threshold"]
            nodes += [node, node] if node["is_leaf"] else [predictor.nodes[node[side]] for side in ("left", "right")]
        leaves[tree] = [node["value"] for node in nodes[inner:]]
    limits = np.where(limits.astype(np.float32) > limits, np.nextafter(limits.astype(np.float32), -np.inf), limits)
    no_network = np.zeros((len(NAMES), 0)), np.zeros(0), np.zeros(0), model._baseline_prediction[0]
    alone = Classifier(splits, *(array.astype(np.float32) for array in (limits, leaves, *no_network)))
    assert np.median(abs(alone.log_odds(features[:500]) - model.decision_function(features[:500]))) < 1e-3
    return splits, limits, leaves, alone.output_bias


def _binned(features: np.ndarray) -> np.ndarray:
    """Each value as its nearest quantile. scikit-learn's own weighted binning takes longer than the fit."""
    grids = np.quantile(features, np.linspace(0, 1, BINS), axis=0).T
    columns = zip(grids, features.T, strict=True)
    return np.column_stack([grid[np.searchsorted((grid[1:] + grid[:-1]) / 2, column)] for grid, column in columns])


def _fit_networks(
    features: np.ndarray, labels: np.ndarray, weights: np.ndarray, count: int, first_seed: int
) -> tuple[np.ndarray, ...]:
    """Small networks, folded into one that averages their log odds. One alone is erratic on so few events."""
    mean, spread = features.mean(axis=0), features.std(axis=0) + 0.05
    fitted = []
    for seed in range(first_seed, first_seed + count):
        model = MLPClassifier((16,), alpha=0.1, batch_size=512, learning_rate_init=0.01, max_iter=15, random_state=seed)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            fitted.append(model.fit((features - mean) / spread, labels, sample_weight=weights / weights.mean()))
    hidden = np.hstack([model.coefs_[0] for model in fitted]) / spread[:, None]
    return (
        hidden,
        np.hstack([model.intercepts_[0] for model in fitted]) - mean @ hidden,
        np.hstack([model.coefs_[1][:, 0] for model in fitted]) / count,
        np.mean([model.intercepts_[1] for model in fitted], axis=0),
    )
