"""What a desk's verdicts and corrections taught `train`, besides the classifier of clusters."""

from typing import NamedTuple

import numpy as np

from localevents.detect.reports.weighing import Evidence, shipped_weights
from localevents.records import CATEGORIES, Category, UserError
from localevents.shipped import load_users_arrays
from localevents.text.reading import MEANING_SIZE

SAME_SUBJECT = 0.85  # the cosine of two events' meanings; unrelated ones in the test towns stay below it


class Lessons(NamedTuple):
    report_weights: np.ndarray  # in the order of Evidence
    subjects: np.ndarray  # a row for each event whose category a person corrected
    categories: np.ndarray  # what they corrected it to

    def category_of(self, meanings: np.ndarray) -> Category | None:
        """That of the closest corrected event, if posts with these meanings are about the same thing."""
        closeness = self.subjects @ subject(meanings)
        if closeness.max(initial=0) < SAME_SUBJECT:
            return None
        return CATEGORIES[CATEGORIES.index(self.categories[closeness.argmax()])]


def subject(meanings: np.ndarray) -> np.ndarray:
    total = meanings.sum(axis=0)
    return total / max(float(np.linalg.norm(total)), 1e-6)


def load_lessons(path: str | None = None) -> Lessons:
    none = Lessons(np.array(shipped_weights()), np.zeros((0, MEANING_SIZE), np.float32), np.zeros(0, str))
    arrays = load_users_arrays(path) if path else {}
    lessons = none._replace(**{name: arrays[name] for name in Lessons._fields if name in arrays})
    shapes = (len(Evidence._fields),), (lessons.categories.size, MEANING_SIZE), (lessons.categories.size,)
    if tuple(array.shape for array in lessons) != shapes or not set(lessons.categories) <= set(CATEGORIES):
        raise UserError(f"{path} is not for this version. Make it again with `localevents train`.")
    return lessons
