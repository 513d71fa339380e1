"""Fits the weights of a group's evidence: a logistic regression that is drawn towards what common sense would set.

The towns are few and small. They have no crowd of unknown authors and no busy day, so they say little of some weights.
"""

from collections import Counter
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from localevents.detect.reports.grouping import Group
from localevents.detect.reports.weighing import Evidence
from localevents.training.evaluation import LEAST_SHARE, Known

PRIOR = Evidence(
    bias=-4.2, first=2.0, second=5.0, third=3.0, rest=1.5, official=3.6, harm=1.0, crowd=-0.5, here=0.8, vague=-0.7,
    afar=-2.35, hearsay=-0.5, against=-1.2, usual=-1.0,
)  # fmt: skip
PULL = Evidence(*[1.5] * len(PRIOR))._replace(bias=0.2, official=15.0, here=50.0, vague=10.0, usual=50.0)
# The towns have no groups outside their area, so `afar` keeps its prior, which was set on bluesky-a.
FALSE_ALERT_COST = 3.0  # against a miss; a real week has more decoys than these


class Observed(NamedTuple):
    evidence: Evidence
    is_event: bool
    subject: str  # the event or decoy that it is of, or its first post


def observed(group: Group, evidence: Evidence, ids: dict[int, str], truth: list[Known]) -> Observed:
    posts = [ids[report.seq] for report in group.reports]
    known = max(truth, key=lambda each: len(each.post_ids.intersection(posts)))
    shared = len(known.post_ids.intersection(posts))
    is_its = shared >= max(min(2, len(posts)), LEAST_SHARE * len(posts))
    return Observed(evidence, is_its and not known.decoy, known.name if shared else posts[0])


def fit(weeks: list[list[Observed]]) -> Evidence:
    """Each event and each false subject counts once, however many groups it gave."""
    rows = [(week, each) for week, groups in enumerate(weeks) for each in groups]
    sizes = Counter((week, each.subject, each.is_event) for week, each in rows)
    design, is_event = np.array([each.evidence for _, each in rows]), np.array([each.is_event for _, each in rows])
    worth = np.where(is_event, 1, FALSE_ALERT_COST) / [sizes[week, each.subject, each.is_event] for week, each in rows]

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds, moved = design @ weights, weights - PRIOR
        value = worth @ (np.logaddexp(0, odds) - odds * is_event) + np.dot(PULL, moved**2) / 2
        return value, worth * (expit(odds) - is_event) @ design + np.multiply(PULL, moved)

    return Evidence(*minimize(loss, np.array(PRIOR), jac=True, method="L-BFGS-B").x.round(2).tolist())
