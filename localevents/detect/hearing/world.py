"""Outside the user's area, or with none: a post is a report if it names a town and sounds like a happening."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from localevents.columns import post_times
from localevents.detect.authors import Authors, flags
from localevents.detect.clock import SECOND
from localevents.detect.hearing import namesakes, threads
from localevents.detect.hearing.spots import Hearing, Spot
from localevents.detect.hearing.town import Heard, Learned
from localevents.geo.distance import to_space
from localevents.geo.geotagger import NO_ORIGIN, PROFILE, TEXT, Located, Positions
from localevents.text.reading import Reading

HAPPENING = 0.3  # by the word table, which is quick enough for every post
BY_PROFILE = 0.5  # people often write of other places than where they live


class World:
    def __init__(self, places: np.ndarray) -> None:
        self._places = places
        self.learned = Learned()

    def hear(
        self, posts: pa.Table, reading: Reading, authors: Authors, located: Located, left: np.ndarray
    ) -> Iterator[Heard]:
        """`left` marks the posts that are not the town's."""
        positions, words, origin = located.positions, reading.words, located.positions.origin
        tells = ((origin >= TEXT) & (reading.happening >= HAPPENING)) | ((origin != NO_ORIGIN) & authors.trusted)
        answers = flags(posts["reply_to"].is_valid()) | flags(posts["quote_of"].is_valid())
        rows = np.flatnonzero(left & ~authors.muted & (tells | (answers & (origin == NO_ORIGIN))))
        if not len(rows):
            return
        chosen = posts.select(["seq", "time", "id", "reply_to", "quote_of"]).take(rows)
        times = (post_times(chosen) / SECOND).tolist()
        for row, seq, time, key, parent_key in zip(
            rows.tolist(), chosen["seq"].to_pylist(), times, *threads.links(chosen), strict=True
        ):
            parent = threads.parent_of(self.learned.posts, parent_key, time)
            if spots := (_spot(positions, row),) if tells[row] else threads.inherited(parent, time):
                thread = parent.thread if parent else key
                threads.note(self.learned.posts, key, threads.Parent(seq, time, thread, spots, 1.0, 0.0))
                mentions = located.mentions[located.offsets[row] : located.offsets[row + 1]]
                longer = namesakes.longer_names(self._places, words, words.offsets[row + 1], mentions)
                is_namesake = namesakes.means_elsewhere(self.learned.namesakes, longer, time)
                namesakes.note(self.learned.namesakes, longer, time)
                yield Heard(row, Hearing(spots, thread, is_namesake=is_namesake), spots[0], is_report=True)


def _spot(positions: Positions, row: int) -> Spot:
    point = to_space(float(positions.latitude[row]), float(positions.longitude[row]))
    sure = BY_PROFILE if positions.origin[row] == PROFILE else 1.0
    return Spot(
        hash(point),
        "",
        point,
        float(positions.precision_m[row]),
        sure,
        1.0,
        is_settlement=bool(positions.origin[row] >= TEXT),
    )
