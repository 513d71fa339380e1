"""Logistic regressions on a cluster's features and hashed words, kept as plain arrays."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy import sparse
from scipy.special import expit

from localevents.classify.features import NAMES, TERM_SLOTS, Description, describe
from localevents.extras import CLASSIFY
from localevents.records import Category, UserError
from localevents.shipped import load_arrays, load_users_arrays
from localevents.text.table import TABLE_CATEGORIES

FEWEST_OF_EACH = 5
FREEDOM = 10.0
FEATURE_SIZE = 0.08  # of a standardised feature beside the words' unit vector; the larger, the less it is penalised
EARLIER_SIZE = 0.3  # likewise, of the log odds of the model that is being refitted

_FIRST_TERM = 1 + len(NAMES)  # a regression's weights are its bias, then one for each feature, then for each slot


class Prediction(NamedTuple):
    score: float
    is_event: bool
    category: Category  # what it would be, if it is an event


class ClusterModel(NamedTuple):
    """What holds on the labelled clusters' feed misleads on others, so a cluster's words choose between two models."""

    familiarity: np.ndarray
    specialist: np.ndarray
    generalist: np.ndarray

    def log_odds(self, cluster: Description) -> float:
        familiarity, specialist, generalist = (_apply(weights, cluster) for weights in self)
        return generalist + float(expit(familiarity)) * (specialist - generalist)

    def judge(self, posts: pa.Table) -> Prediction:
        cluster = describe(posts)
        score = round(float(expit(self.log_odds(cluster))), 4)
        return Prediction(score, score >= 0.5, TABLE_CATEGORIES[cluster.category])

    def arrays(self) -> dict[str, np.ndarray]:
        """What to save in an .npz file."""
        return {"cluster_features": np.array(NAMES), "weights": np.array(self, np.float32)}


def load_model(path: str | None = None) -> ClusterModel:
    """The shipped model, or one that `train` wrote."""
    arrays = load_users_arrays(path) if path else load_arrays("clusters")
    weights = arrays.get("weights", np.empty(0))
    fits = weights.shape == (3, _FIRST_TERM + TERM_SLOTS) and weights.dtype == np.float32
    if not (fits and np.array_equal(arrays.get("cluster_features", ()), NAMES)):
        raise UserError(f"{path} is not a cluster model for this version. Make one with `localevents train`.")
    return ClusterModel(*weights)


def refit(clusters: Sequence[pa.Table], is_event: Sequence[bool]) -> ClusterModel:
    """The shipped model, corrected by a user's clusters. It is trusted as far as they agree with it."""
    events, others = sum(is_event), len(is_event) - sum(is_event)
    if min(events, others) < FEWEST_OF_EACH:
        raise UserError(
            f"Training needs at least {FEWEST_OF_EACH} events and {FEWEST_OF_EACH} clusters that are none, "
            f"but there are {events} and {others}."
        )
    shipped, described = load_model(), [describe(posts) for posts in clusters]
    correction, trust = regress(described, is_event, earlier=np.array([shipped.log_odds(c) for c in described]))
    return shipped._replace(
        specialist=trust * shipped.specialist + correction, generalist=trust * shipped.generalist + correction
    )


def regress(
    clusters: Sequence[Description],
    targets: Sequence[bool] | np.ndarray,
    importance: np.ndarray | None = None,
    earlier: np.ndarray | None = None,
) -> tuple[np.ndarray, float]:
    """One regression's weights, and the weight that it gives to an `earlier` model's log odds."""
    CLASSIFY.require()
    from sklearn.linear_model import LogisticRegression

    features = np.array([cluster.features for cluster in clusters], np.float64)
    mean, scale = features.mean(axis=0), FEATURE_SIZE / (features.std(axis=0) + 0.05)
    used, columns = np.unique(np.concatenate([cluster.slots for cluster in clusters]), return_inverse=True)
    strengths = np.concatenate([cluster.strengths for cluster in clusters])
    starts = np.cumsum([0, *(len(cluster.slots) for cluster in clusters)])
    words = sparse.csr_array((strengths, columns, starts), (len(clusters), len(used)))
    opinion = np.zeros(len(clusters)) if earlier is None else EARLIER_SIZE * earlier
    design = sparse.hstack([sparse.csr_array(np.column_stack([opinion, (features - mean) * scale])), words], "csr")
    regression = LogisticRegression(C=FREEDOM, max_iter=1000).fit(design, targets, importance)

    [trust], by_feature, by_term = np.split(regression.coef_[0], [1, _FIRST_TERM])
    weights = np.zeros(_FIRST_TERM + TERM_SLOTS, np.float32)
    weights[0] = regression.intercept_[0] - by_feature * scale @ mean
    weights[1:_FIRST_TERM], weights[_FIRST_TERM + used] = by_feature * scale, by_term
    return weights, float(EARLIER_SIZE * trust)


def _apply(weights: np.ndarray, cluster: Description) -> float:
    words = weights[_FIRST_TERM + cluster.slots] @ cluster.strengths
    return float(weights[0] + weights[1:_FIRST_TERM] @ cluster.features + words)
