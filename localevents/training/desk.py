"""Learns from the events that a desk confirmed, dismissed and corrected."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from localevents.detect.classifier import load_classifier
from localevents.detect.features import NAMES
from localevents.detect.lessons import load_lessons, subject
from localevents.records import UserError
from localevents.store import queries
from localevents.store.reader import Reader
from localevents.text.reading import read
from localevents.training.refit import Examples, adapt, correction, is_enough, require_enough, summary


def learn(reader: Reader, say: Callable[[str], object]) -> dict[str, np.ndarray]:
    """The arrays of a weights file. Each part that has too few examples stays as shipped."""
    model, lessons = load_classifier(), load_lessons()
    clusters, groups = (_judged(reader, size) for size in (len(NAMES), len(lessons.report_weights)))
    corrected = queries.corrected_categories(reader)
    if not (corrected or is_enough(clusters) or is_enough(groups)):
        most = max(clusters, groups, key=lambda examples: len(examples.is_event))
        if not len(most.is_event):
            raise UserError("No event has a verdict yet. Confirm and dismiss some in `localevents ui` first.")
        require_enough(most)
    if is_enough(clusters):
        say(summary(model, clusters))
        model = adapt(model, clusters)
    if is_enough(groups):
        slopes, bias = correction(groups.features @ lessons.report_weights, groups)
        slopes[0] += bias  # the first input is always 1
        lessons = lessons._replace(report_weights=lessons.report_weights + slopes)
        say(f"Learned from {len(groups.is_event):,} alerts without coordinates, {groups.is_event.sum():,} confirmed.")
    if corrected:
        subjects = [subject(read(pa.array(texts)).meaning) for _, texts in corrected]
        lessons = lessons._replace(subjects=np.array(subjects), categories=np.array([name for name, _ in corrected]))
        say(f"Corrected categories learned: {len(corrected):,}.")
    return model.arrays() | lessons._asdict()


def _judged(reader: Reader, size: int) -> Examples:
    """The events with a verdict that were scored on so many features."""
    judged = reader.query(
        """SELECT arg_max(features, revision) AS features, verdict = 'confirmed' AS is_event
        FROM revisions JOIN verdicts USING (event_id)
        WHERE verdict IS NOT NULL AND len(features) = ? GROUP BY event_id, verdict ORDER BY event_id""",
        [size],
    )
    features = np.array(judged["features"].to_pylist(), np.float32).reshape(-1, size)
    return Examples(features, np.array(judged["is_event"].to_pylist(), bool))
