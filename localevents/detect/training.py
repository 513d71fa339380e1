"""Fits the classifier on candidates as the engine saw them at the moment of decision."""

import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from localevents.detect.annotation import Annotated
from localevents.detect.classifier import Network
from localevents.detect.evaluation import Known, match
from localevents.detect.funnel import Funnel
from localevents.detect.window import POSTS
from localevents.geo.distance import from_space

FAINT_EVENT_WEIGHT = 0.4


class Lessons(NamedTuple):
    features: np.ndarray
    is_event: np.ndarray
    weight: np.ndarray


def joined(lessons: Sequence[Lessons]) -> Lessons:
    return Lessons(*(np.concatenate(column) for column in zip(*lessons, strict=True)))


def lessons_from_stream(stream: Iterable[Annotated], post_ids: list[str], truth: list[Known]) -> Lessons:
    """Labels each candidate as an alert on it would be judged. `post_ids` is indexed by seq.

    Only the first alert on anything matters, so each further candidate of one event or one false clump weighs less.
    """
    funnel = Funnel()
    in_truth = {post for known in truth for post in known.post_ids}
    clump_of: dict[int, int] = {}
    seen: Counter[Known | int] = Counter()
    features, labels, weights = [], [], []
    for chunk in (chunk for annotated in stream for chunk in funnel.run(annotated)):
        features.append(chunk.features)
        for candidate in chunk.candidates:
            posts = funnel.window.posts[candidate["members"][: candidate["size"]] % POSTS]
            seqs = posts["seq"].tolist()
            ids = {post_ids[seq] for seq in seqs}
            known = None
            if len(ids & in_truth) > 1:
                known = match(ids, *from_space(*(float(np.median(posts[axis])) for axis in "xyz")), truth)
            group: Known | int = known or _clump(seqs, clump_of)
            seen[group] += 1
            labels.append(known is not None and not known.decoy)
            weight = FAINT_EVENT_WEIGHT if known and labels[-1] and not known.required else 1.0
            weights.append(0.0 if known and known.unclear else weight / (1 + (seen[group] - 1) / 4) ** 1.5)
    return Lessons(np.concatenate(features), np.array(labels), np.array(weights))


def _clump(seqs: list[int], clump_of: dict[int, int]) -> int:
    """Candidates that mostly overlap are one clump, named by the post that began it."""
    clump, shared = max(
        Counter(clump_of.get(seq, -1) for seq in seqs).items(), key=lambda item: (item[0] >= 0, item[1])
    )
    if clump < 0 or 2 * shared < len(seqs):
        clump_of.update(dict.fromkeys(seqs, clump := seqs[0]))
    else:
        clump_of.setdefault(seqs[0], clump)
    return clump


def fit(lessons: Lessons, networks: int = 8, units: int = 16, penalty: float = 0.3) -> Network:
    """Small networks, folded into one that averages their log odds. One alone is erratic on so few events."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPClassifier

    mean, spread = lessons.features.mean(axis=0), lessons.features.std(axis=0) + 0.05
    fitted = []
    for seed in range(networks):
        model = MLPClassifier(
            (units,), alpha=penalty, batch_size=512, learning_rate_init=0.01, max_iter=20, random_state=seed
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            fitted.append(model.fit((lessons.features - mean) / spread, lessons.is_event, sample_weight=lessons.weight))
    hidden = np.hstack([model.coefs_[0] for model in fitted]) / spread[:, None]
    arrays = (
        hidden,
        np.hstack([model.intercepts_[0] for model in fitted]) - mean @ hidden,
        np.hstack([model.coefs_[1][:, 0] for model in fitted]) / networks,
        np.mean([model.intercepts_[1] for model in fitted], axis=0),
    )
    return Network(*(np.ascontiguousarray(array, np.float32) for array in arrays))
