"""What the classifier learns from: candidates as the engine saw them at the moment of decision, each with a label."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from localevents.detect.annotation import Annotator
from localevents.detect.funnel import Funnel
from localevents.detect.scales import DISTRICT, radius_m
from localevents.detect.window import POSTS
from localevents.geo.distance import from_space
from localevents.records import UserError
from localevents.training.evaluation import Known, ids_by_seq, match

FAINT_EVENT_WORTH = 0.4
PART_S, PART_WORTH = 6 * 3600, 0.3
ABSORBED_WORTH = 0.15
WIDE_M = 5000
WELL_KNOWN = 30  # candidates


class TrainingSet(NamedTuple):
    """A row for each candidate. A group is the candidates, in time order, of one event or of one false clump."""

    features: np.ndarray
    is_event: np.ndarray
    group: np.ndarray
    worth: np.ndarray  # of getting its group right

    def only(self, rows: np.ndarray) -> "TrainingSet":
        return TrainingSet(*(column[rows] for column in self))


def joined(parts: Sequence[TrainingSet]) -> TrainingSet:
    parts = [part._replace(group=part.group * len(parts) + index) for index, part in enumerate(parts)]
    return TrainingSet(*(np.concatenate(column) for column in zip(*parts, strict=True)))


def training_set_from(annotator: Annotator, stream: pa.Table, truth: list[Known]) -> TrainingSet:
    """Labels each candidate as an alert on it would be judged. `stream` is as the gate admits it."""
    funnel, post_ids = Funnel(), ids_by_seq(stream)
    in_truth = {post for known in truth for post in known.post_ids}
    in_wide_events = {post for known in truth if _is_wide(known) for post in known.post_ids}
    clump_of: dict[int, int] = {}
    seen: Counter[Known | None] = Counter()
    features, rows = [], []
    for chunk in (chunk for annotated in annotator.run(stream) for chunk in funnel.run(annotated)):
        features.append(chunk.features)
        for candidate in chunk.candidates:
            posts = funnel.window.posts[candidate["members"][: candidate["size"]] % POSTS]
            seqs, time = posts["seq"].tolist(), posts["clock"][0]
            ids = {post_ids[seq] for seq in seqs}
            known = None
            if len(ids & in_truth) > 1:
                known = match(ids, *from_space(*(float(np.median(posts[axis])) for axis in "xyz")), truth)
            if known and _is_wide(known) and radius_m(candidate["scale"]) > WIDE_M / 2:
                # A storm lasts days, and should be found at whatever hour the stream meets it.
                part = truth.index(known) + len(truth) * int(time // PART_S)
                worth = PART_WORTH * (1.0 if known.required else FAINT_EVENT_WORTH)
                rows.append((True, -1 - part, worth))
            elif known and not (_is_wide(known) and seen[known] > WELL_KNOWN):
                worth = 1.0 if known.required or known.decoy else 0.0 if known.unclear else FAINT_EVENT_WORTH
                rows.append((not known.decoy, -1 - truth.index(known), worth))
            else:
                # Once a storm is well known, one more street that tells of it is no news, though hardly a mistake.
                absorbed = known or (candidate["scale"] >= DISTRICT and not ids.isdisjoint(in_wide_events))
                rows.append((False, _clump(seqs, clump_of), ABSORBED_WORTH if absorbed else 1.0))
            seen[known] += 1
    if not rows:
        raise UserError("These posts give no candidate to learn from. Are any of them located?")
    return TrainingSet(np.concatenate(features), *map(np.array, zip(*rows, strict=True)))


def _is_wide(known: Known) -> bool:
    return (known.radius_m or 0) > WIDE_M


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
