"""Takes clusters and reports in the order of their posts, so that both find the events as they then stood."""

import numpy as np

from localevents.detect.annotation import Annotated
from localevents.detect.categories import TRAITS
from localevents.detect.classifier import log_odds_of, probability
from localevents.detect.funnel import Chunk
from localevents.detect.reports.inbox import Reports
from localevents.detect.scales import CITY
from localevents.detect.tracking.clusters import consider_cluster
from localevents.detect.tracking.lulls import Lulls, likes_of
from localevents.detect.tracking.matching import THRONG
from localevents.detect.tracking.members import copy_members
from localevents.detect.tracking.register import Register
from localevents.detect.window import POSTS

WATCH_SHARE = 0.5  # of the alert threshold


class Tracker:
    def __init__(self, register: Register, threshold: float, report_weights: np.ndarray) -> None:
        self._register, self._threshold = register, threshold
        self.lulls = Lulls()
        self.reports = Reports(register, WATCH_SHARE * threshold, threshold, report_weights)

    def track(self, annotated: Annotated, chunk: Chunk, log_odds: np.ndarray) -> None:
        register, followed = self._register, chunk.start
        worth = np.flatnonzero(log_odds >= log_odds_of(WATCH_SHARE * self._threshold))
        numbers, scales = chunk.candidates["post"], chunk.candidates["scale"]
        weak = log_odds[worth] < log_odds_of(self._threshold)
        # Of one post's strong clusters, the narrowest says best where it is.
        ranked = worth[np.lexsort((-log_odds[worth], scales[worth], weak, numbers[worth]))].tolist()
        steps = [*self._reports_in(annotated, chunk), *((int(numbers[index]), index) for index in ranked)]
        for number, step in sorted(steps, key=lambda pair: pair[0]):
            if isinstance(step, int):
                if self.lulls.covers(likes := likes_of(register.window, cluster := chunk.candidates[step])):
                    continue
                register.follow(followed, followed := number + 1)
                score = probability(log_odds[step])
                known = consider_cluster(register, cluster, score, score >= self._threshold, chunk.features[step])
                if known and known.status == "active" and len(known.people) >= THRONG:
                    is_its_kind = cluster["category"] == known.table_category and known.scale >= CITY
                    self.lulls.begin(likes, is_its_kind and TRAITS[known.kind].is_widespread)
            else:
                register.follow(followed, followed := number + 1)
                self.reports.consider(step, max(float(register.window.posts["clock"][number % POSTS]), step.time))
        register.follow(followed, chunk.end)

    def _reports_in(self, annotated: Annotated, chunk: Chunk) -> list:
        if not annotated.reports:
            return []
        window, numbers = self._register.window, np.arange(chunk.start, chunk.end)
        rows = annotated.posts["seq"].to_numpy().searchsorted(window.posts["seq"][numbers % POSTS])
        heard = np.isin(rows, list(annotated.reports))
        members = copy_members(window, window.posts.take(numbers[heard] % POSTS))
        for member, row in zip(members, rows[heard].tolist(), strict=True):
            member.hearing = annotated.reports[row][0]
        return list(zip(numbers[heard].tolist(), members, strict=True))
