"""The report's charts, as SVG."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta, tzinfo
from xml.etree.ElementTree import Element

from localevents.records import SEVERITIES
from localevents.sinks.report.contents import Entry, Posts
from localevents.sinks.report.markup import drawing, tag

NARROWEST_BAR, TICKS_APART = 8, 120  # pixels of the chart's width for each
LEFT, RIGHT_MARGIN = 56, 30

_STEPS = {
    timedelta(minutes=1): "minute",
    **{timedelta(minutes=count): f"{count} minutes" for count in (5, 15, 30)},
    timedelta(hours=1): "hour",
    **{timedelta(hours=count): f"{count} hours" for count in (3, 6, 12)},
    timedelta(days=1): "day",
    **{timedelta(days=count): f"{count:,} days" for count in (2, 7, 14, 28, 84, 336, 3360, 33_600, 672_000)},
}


def over_time(
    entries: Sequence[Entry], posts: Posts, first: datetime, last: datetime, zone: tzinfo | None, width: int
) -> Element:
    """Posts and alerts on one axis, so that a quiet city can be told from a dead feed."""
    right = width - RIGHT_MARGIN
    step = next(step for step in _STEPS if (last - first) / step < width / NARROWEST_BAR)
    start = _floor(first.astimezone(zone), step).astimezone(UTC)
    bars = (last - start) // step + 1
    alerts: dict[str, Counter[int]] = {severity: Counter() for severity in reversed(SEVERITIES)}
    for entry in entries:
        if (detected_at := entry.event.detected_at) and first <= detected_at <= last:
            alerts[entry.event.severity][(detected_at - start) // step] += 1
    labels = [f"{(start + bar * step).astimezone(zone):%Y-%m-%d %H:%M}" for bar in range(bars)]
    shapes = [
        *_panel(f"Posts per {_STEPS[step]}", {"posts": Counter(posts.by_time(start, step))}, labels, right, 28, 120),
        *_panel(f"Events detected per {_STEPS[step]}", alerts, labels, right, 166, 236),
    ]
    tick_step = next(longer for longer in _STEPS if longer >= step and bars * (step / longer) <= width / TICKS_APART)
    tick = _floor(start.astimezone(zone), tick_step)
    while (x := LEFT + (right - LEFT) * ((tick - start) / step) / bars) <= right:
        if x >= LEFT:
            text = f"{tick.day} {tick:%b %Y}" if tick_step >= timedelta(days=1) else f"{tick.day} {tick:%b %H:%M}"
            shapes += [tag("path.axis", d=f"M{x:.1f} 236v5"), tag("text.middle", text, x=min(x, width - 42), y=255)]
        tick += tick_step
    return drawing("chart", width, 262, "Posts and events over time", *shapes)


def by_category(entries: Sequence[Entry], width: int) -> Element:
    totals = Counter(entry.event.category for entry in entries).most_common()
    counts = Counter((entry.event.category, entry.event.severity) for entry in entries)
    unit = min((width - 150) / totals[0][1], 80)
    shapes = []
    for row, (category, total) in enumerate(totals):
        x, y = 100.0, 24 * row + 2
        shapes.append(tag("text.end", category.capitalize(), x=x - 10, y=y + 13))
        for severity in reversed(SEVERITIES):
            if count := counts[category, severity]:
                title = tag("title", f"{count} of {severity} severity")
                shapes.append(tag(f"rect.bar.{severity}", title, x=x, y=y, width=count * unit, height=17))
                x += count * unit
        shapes.append(tag("text", str(total), x=x + 8, y=y + 13))
    return drawing("chart", width, 24 * len(totals), "Events by category", *shapes)


def growth(entry: Entry, zone: tzinfo | None) -> Element | None:
    """Posts so far, with a line where the alert left."""
    if not entry.growth or not (alerted := entry.event.detected_at):
        return None
    first, last, most = entry.event.started_at, max(entry.growth[-1][0], alerted), entry.growth[-1][1]

    def x_of(time: datetime) -> float:
        return 4 + 226 * max(0, (time - first) / max(last - first, timedelta(seconds=1)))

    steps = "".join(f"H{x_of(time):.1f}V{70 - 50 * posts / most:.1f}" for time, posts in entry.growth)
    ends = [time.astimezone(zone) for time in (first, last)]
    form = "%H:%M" if ends[0].date() == ends[1].date() else "%d %b %H:%M"
    return drawing(
        "growth",
        240,
        88,
        "Posts so far, over time",
        tag("path.area", d=f"M4 70{steps}H236V70z"),
        tag("path.alert", d=f"M{x_of(alerted):.1f} 14V70"),
        tag("text.middle", "alert", x=min(max(x_of(alerted), 16), 224), y=10),
        tag("text.end", f"{most:,}", x=232, y=33),
        tag("text", f"{ends[0]:{form}}", x=4, y=84),
        tag("text.end", f"{ends[1]:{form}}", x=236, y=84),
    )


def _panel(
    title: str, series: dict[str, Counter[int]], labels: list[str], right: int, top: int, base: int
) -> Iterator[Element]:
    """Stacked bars. Each series' name is its class."""
    highest = max(1, *(sum(counts[bar] for counts in series.values()) for bar in range(len(labels))))
    unit = 10 ** int(math.log10(highest))
    ceiling = math.ceil(highest / unit) * unit
    width = (right - LEFT) / len(labels)
    yield tag("text.heading", title, x=LEFT, y=top - 10)
    for value, y in ((ceiling, top), (0, base)):
        yield tag("path.axis", d=f"M{LEFT} {y}H{right}")
        yield tag("text.end", f"{value:,}" if value < 100_000 else f"{value // 1000:,}k", x=LEFT - 6, y=y + 4)
    for bar, label in enumerate(labels):
        floor = float(base)
        for name, counts in series.items():
            if counts[bar]:
                height = max((base - top) * counts[bar] / ceiling, 1)
                floor -= height
                tip = tag("title", f"{label}: {counts[bar]:,} {name}")
                yield tag(f"rect.bar.{name}", tip, x=LEFT + bar * width, y=floor, width=0.85 * width, height=height)


def _floor(time: datetime, step: timedelta) -> datetime:
    """The last round time of day, by the local clock."""
    midnight = time.replace(hour=0, minute=0, second=0, microsecond=0)
    return midnight + (time - midnight) // step * step
