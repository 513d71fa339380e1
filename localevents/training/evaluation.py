"""Measures alerts against a list of known events.

An alert is judged as it was first sent. It matches a known event if two or more of its posts (or its only one),
and at least 30% of them, are the event's, and its centre is within the event's radius and a kilometre.
"""

from collections import Counter
from datetime import datetime
from math import log
from statistics import median
from typing import Literal, NamedTuple

import pyarrow as pa
from msgspec import Struct

from localevents.geo.distance import metres
from localevents.records import INCIDENTS, Event, Revision

SLACK_M, LEAST_SHARE = 1000.0, 0.3


class Known(Struct, eq=False):
    """A line of a truth file: a real event, a decoy that should raise no alert, or a clump that nobody could decide."""

    post_ids: set[str]
    name: str = ""
    category: str | None = None
    latitude: float | None = None
    longitude: float | None = None
    radius_m: float | None = None
    required: bool = False
    alerts_allowed: int = 1
    third_author_at: datetime | None = None
    decoy: bool = False
    unclear: bool = False
    grave: bool = False


class Alert(Struct):
    first: Event
    last: Event
    first_post_ids: set[str]
    post_ids: set[str]


class Outcome(NamedTuple):
    result: Literal["true", "false", "repeat", "ignored", "missed"]
    alert: Alert | None
    known: Known | None


def ids_by_seq(posts: pa.Table) -> dict[int, str]:
    return dict(zip(posts["seq"].to_pylist(), posts["id"].to_pylist(), strict=True))


def alerts_from(revisions: list[Revision], posts: pa.Table) -> list[Alert]:
    """Folds revisions into alerts, in the order sent."""
    post_ids = ids_by_seq(posts)
    alerts: dict[str, Alert] = {}
    for revision in revisions:
        joined = {post_ids[seq] for seq in revision.joined}
        if revision.first_alert:
            alerts[revision.event.id] = Alert(revision.event, revision.event, joined, set())
        if alert := alerts.get(revision.event.id):
            alert.last = revision.event
            alert.post_ids |= joined
    return list(alerts.values())


def match(post_ids: set[str], latitude: float, longitude: float, truth: list[Known]) -> Known | None:
    """The narrowest real event that these posts are of; failing that, a decoy or an unclear clump."""

    def close(known: Known) -> bool:
        if known.latitude is None or known.longitude is None or known.radius_m is None:
            return True
        return metres(latitude, longitude, known.latitude, known.longitude) <= known.radius_m + SLACK_M

    least = max(min(2, len(post_ids)), LEAST_SHARE * len(post_ids))
    matches = (known for known in truth if len(post_ids & known.post_ids) >= least and close(known))
    return min(matches, key=lambda known: (known.radius_m is None, len(known.post_ids)), default=None)


def judge(alerts: list[Alert], truth: list[Known]) -> list[Outcome]:
    drawn: Counter[Known] = Counter()
    outcomes = []
    for alert in alerts:
        known = match(alert.first_post_ids, alert.first.latitude, alert.first.longitude, truth)
        if known is None or known.decoy:
            outcomes.append(Outcome("false", alert, known))
            continue
        drawn[known] += 1
        if known.unclear or 1 < drawn[known] <= known.alerts_allowed:
            outcomes.append(Outcome("ignored", alert, known))
        else:
            outcomes.append(Outcome("true" if drawn[known] == 1 else "repeat", alert, known))
    return outcomes + [Outcome("missed", None, known) for known in truth if known.required and not drawn[known]]


def measures(outcomes: list[Outcome], k: int = 10) -> dict[str, float | None]:
    count = Counter(outcome.result for outcome in outcomes)
    found = [
        (alert, known) for outcome, alert, known in outcomes if outcome == "true" and alert and known and known.required
    ]
    judged = [(alert, outcome) for outcome, alert, _ in outcomes if alert and outcome != "ignored"]
    precision, recall = _share(count["true"], len(judged)), _share(len(found), len(found) + count["missed"])
    delays = [
        max(0.0, (alert.first.detected_at - known.third_author_at).total_seconds() / 60)
        for alert, known in found
        if alert.first.detected_at and known.third_author_at
    ]
    # An alarm names an incident, as first sent or as last revised.
    alarms = [
        known is not None and known.category in INCIDENTS
        for _, alert, known in outcomes
        if alert
        and not (known and known.unclear)
        and not {alert.first.category, alert.last.category}.isdisjoint(INCIDENTS)
    ]
    best = sorted(judged, key=lambda pair: -pair[0].first.score)[:k]
    return {
        "precision": precision,
        "recall": recall,
        "f1": _harmonic(precision, recall),
        "median_delay_min": median(delays) if delays else None,
        "duplicate_rate": _share(count["repeat"], len(judged)),
        f"precision_at_{k}": _share(sum(outcome == "true" for _, outcome in best), len(best)),
        "category_accuracy": _share(sum(alert.last.category == known.category for alert, known in found), len(found)),
        "alarms": len(alarms), "false_alarms": alarms.count(False),
        "grave": sum(known.grave for _, known in found),
        "grave_high": sum(known.grave and alert.last.severity == "high" for alert, known in found),
        "decoys": sum(bool(known and known.decoy) for _, _, known in outcomes),
        "true": count["true"], "false": count["false"], "repeat": count["repeat"], "missed": count["missed"],
    }  # fmt: skip


def clustering_measures(alerts: list[Alert], truth: list[Known]) -> dict[str, float | None]:
    """NMI and B-Cubed F1 over the posts of real events. A post that no alert holds is a cluster of its own."""
    # A post in several events counts for the narrowest.
    real = sorted(
        (known for known in truth if not (known.decoy or known.unclear)), key=lambda known: -len(known.post_ids)
    )
    actual = {post: index for index, known in enumerate(real) for post in known.post_ids}
    if not actual:
        return {"nmi": None, "b_cubed": None}
    standing = sorted(
        (alert for alert in alerts if alert.last.status != "merged"), key=lambda alert: -len(alert.post_ids)
    )
    held = {post: index for index, alert in enumerate(standing) for post in alert.post_ids}
    pairs = [(event, held.get(post, -1 - index)) for index, (post, event) in enumerate(actual.items())]
    events, clusters = zip(*pairs, strict=True)
    both, event_sizes, cluster_sizes = Counter(pairs), Counter(events), Counter(clusters)
    precision = sum(size**2 / cluster_sizes[cluster] for (_, cluster), size in both.items()) / len(pairs)
    recall = sum(size**2 / event_sizes[event] for (event, _), size in both.items()) / len(pairs)
    apart = _entropy(event_sizes) + _entropy(cluster_sizes)
    nmi = 2 * (1 - _entropy(both) / apart) if apart else 1.0
    return {"nmi": nmi, "b_cubed": _harmonic(precision, recall)}


def _entropy(sizes: Counter) -> float:
    total = sizes.total()
    return sum(size / total * log(total / size) for size in sizes.values())


def _share(part: float, whole: float) -> float:
    return part / whole if whole else 0.0


def _harmonic(a: float, b: float) -> float:
    return _share(2 * a * b, a + b)
