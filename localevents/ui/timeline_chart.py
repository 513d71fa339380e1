"""Draws a timeline: bars of posts over time, and its numbered episodes below."""

from datetime import timedelta
from math import ceil
from typing import TYPE_CHECKING

from rich.text import Text

from localevents.text.display import one_line
from localevents.ui.charts import bars

if TYPE_CHECKING:
    from localevents.topics.episodes import Episode, Timeline

HEIGHT = 6
WIDEST_BAR = 4
EPISODE_STYLE = "bold yellow"


def timeline_chart(timeline: "Timeline", width: int) -> Text:
    """Posts are plain text, never markup."""
    if not any(timeline.counts):
        return Text("No posts.")
    lines = _chart(timeline, max(width, 20))
    for number, episode in enumerate(timeline.episodes, 1):
        lines += [Text(), *_episode(number, episode, max(width, 20))]
    return Text("\n").join(lines)


def _chart(timeline: "Timeline", width: int) -> list[Text]:
    steps = ceil(len(timeline.counts) / width)
    counts = [sum(timeline.counts[first : first + steps]) for first in range(0, len(timeline.counts), steps)]
    bar, period, peak = min(width // len(counts), WIDEST_BAR), timeline.step * steps, max(counts)
    lit: set[int] = set()
    marks = ""
    for number, episode in enumerate(timeline.episodes, 1):
        first, last = ((time - timeline.start) // period for time in (episode.started_at, episode.ended_at))
        lit.update(range(first, last + 1))
        if len(marks) <= first * bar <= width - len(str(number)):
            marks = f"{marks.ljust(first * bar)}{number} "

    lines = [Text(one_line(f"{sum(counts):,} posts; the tallest bar is {peak:,} in {_length(period)}", width), "dim")]
    for row in bars(counts, HEIGHT):
        lines.append(
            Text.assemble(*((block * bar, EPISODE_STYLE if at in lit else "dim") for at, block in enumerate(row)))
        )
    start, end = f"{timeline.start:%Y-%m-%d %H:%M}", f"{timeline.start + period * len(counts):%Y-%m-%d %H:%M} UTC"
    axis = f"{start} {end.rjust(len(counts) * bar - len(start) - 1)}"
    return [*lines, Text(marks.rstrip(), EPISODE_STYLE), Text(axis[:width], "dim")]


def _episode(number: int, episode: "Episode", width: int) -> list[Text]:
    kind = "burst" if episode.kind == "burst" else "long episode"
    lasted = _length(episode.ended_at - episode.started_at)
    heading = f"{number}. {episode.started_at:%Y-%m-%d %H:%M}, {kind}: {episode.posts:,} posts in {lasted}"
    details = [(", ".join(episode.keywords), "bold"), *((f"“{post['text']}”", "") for post in episode.summary)]
    details.append((episode.media or "", "underline"))
    return [
        Text(one_line(heading, width), EPISODE_STYLE),
        *(Text.assemble("   ", (one_line(text, width - 3), style)) for text, style in details if text),
    ]


def _length(period: timedelta) -> str:
    minutes = period / timedelta(minutes=1)
    if minutes < 120:
        return f"{max(round(minutes), 1)} min"
    return f"{minutes / 60:.0f} h" if minutes < 2880 else f"{minutes / 1440:.0f} days"
