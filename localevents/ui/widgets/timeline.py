"""A query's timeline: its posts over time, and its episodes."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np
from rich.text import Text

from localevents.ui.charts import bars
from localevents.ui.phrases import age, compact, moment
from localevents.ui.theme import Inks
from localevents.ui.widgets.rows import Cell, Column, Rows

if TYPE_CHECKING:
    from localevents.topics.episodes import Episode, Timeline

AXIS = 6  # columns for the highest count


class EpisodeList(Rows["Episode"]):
    COLUMNS = (
        Column("From", 12),
        Column("Lasted", 6, right=True),
        Column("Posts", 5, right=True),
        Column("Rising words", 12, share=1),
        Column("Typical post", 12, share=1, needs=70),
    )

    def identity(self, item: "Episode") -> object:
        return item.started_at, item.kind

    def cells(self, item: "Episode", inks: Inks) -> Sequence[Cell]:
        return (
            Cell(moment(item.started_at), inks.faint),
            Cell(age(item.ended_at - item.started_at), inks.faint),
            Cell(compact(item.posts)),
            Cell(" ".join(item.keywords), inks.warning),
            Cell(item.post["text"]),
        )


def chart(timeline: "Timeline", selected: "Episode | None", rows: int, width: int, inks: Inks) -> Iterator[Text]:
    """Each column is as high as the busiest step that it covers. Episodes are underlined."""
    steps, columns = len(timeline.counts), max(1, width - AXIS)
    heights = np.maximum.reduceat(timeline.counts, np.arange(columns) * steps // columns)
    lines = [Text(row, inks.density[1]) for row in bars(heights.tolist(), rows)]
    marks = np.full(columns, " ")
    for episode in sorted(timeline.episodes, key=lambda episode: episode is selected):
        first, last = ((time - timeline.start) / timeline.step for time in (episode.started_at, episode.ended_at))
        start, end = int(first) * columns // steps, -(-int(np.ceil(last)) * columns // steps)
        marks[start : max(end, start + 1)] = "▲" if episode is selected else "▔"
        for line in lines:
            line.stylize(inks.warning if episode is selected else inks.density[3], start, max(end, start + 1))
    for number, line in enumerate(lines):
        yield Text.assemble((("" if number else compact(heights.max())).rjust(AXIS - 1) + " ", inks.faint), line)
    yield Text(" " * AXIS + "".join(marks), inks.warning)
    start_label, end_label = moment(timeline.start), moment(timeline.start + steps * timeline.step)
    middle = f"posts in each {age(timeline.step)}".center(columns - len(start_label) - len(end_label))
    yield Text(" " * AXIS + start_label + middle + end_label, inks.faint)
