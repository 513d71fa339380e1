"""The lines at the top: what is shown and when, and whether posts and alerts are flowing."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from rich.style import Style
from rich.text import Text
from textual.strip import Strip
from textual.widget import Widget

from localevents.config.schema import MQTT_SINK
from localevents.sinks import coverage
from localevents.ui.data.overview import Health, Overview
from localevents.ui.phrases import age, compact, counted, flowed, full_moment, moment, shortened
from localevents.ui.playhead import Playhead
from localevents.ui.theme import Inks, inks_of

BADGE = Style(bold=True, reverse=True)
SILENT_S = 15
MOST_LINES = 4
ROOMY = 120
COLUMNS_A_NAME, COLUMNS_A_PART = 40, 22  # of the screen's width, for each that is listed


@dataclass
class Status:
    """What was last heard from the database. Each screen's bar shows the same one."""

    source: str
    playhead: Playhead
    remark: Callable[[], str] | None
    overview: Overview | None = None
    bell: bool = False
    had_daemon: bool = False
    _fault: str = ""
    _heard_at: float = field(default_factory=time.monotonic)

    @property
    def fault(self) -> str:
        silent = time.monotonic() - self._heard_at > SILENT_S
        return self._fault or (f"No answer from {self.source}." if silent else "")

    @property
    def clock(self) -> datetime | None:
        return self.playhead.at or (self.overview.clock if self.overview else None)

    def heard(self, overview: Overview) -> None:
        self.overview, self._fault, self._heard_at = overview, "", time.monotonic()
        self.had_daemon |= overview.health is not None

    def lost(self, fault: str) -> None:
        self._fault = fault


class StatusBar(Widget):
    """It grows by a line when its facts need one, and faults come first."""

    def __init__(self, status: Status) -> None:
        super().__init__()
        self.status = status
        self.lines: list[Text] = []

    def on_mount(self) -> None:
        self.set_interval(0.5, self.update)

    def on_resize(self) -> None:
        self.update()

    def update(self) -> None:
        inks, width = inks_of(self.app), max(20, self.size.width)
        facts = (piece for fact in self._facts(inks) for piece in fact.wrap(self.app.console, width - 1))
        lines = [self._headline(width, inks)]
        lines += [Text.assemble(" ", line) for line in flowed(facts, width - 1, Text(" · ", inks.grid))]
        if lines[:MOST_LINES] != self.lines:
            self.lines = lines[:MOST_LINES]
            self.styles.height = len(self.lines)
            self.refresh()

    def render_line(self, y: int) -> Strip:
        line = self.lines[y] if y < len(self.lines) else Text()
        strip = Strip(line.render(self.app.console)).apply_style(self.rich_style)
        return strip.adjust_cell_length(self.size.width, self.rich_style)

    def _headline(self, width: int, inks: Inks) -> Text:
        (mode, style), now = self._mode(inks), self.status.clock
        line = Text.assemble((" localevents ", inks.accent + Style(bold=True)), (f" {mode} ", style + BADGE))
        facts = [full_moment(now)] if now else []
        if self.status.overview and (health := self.status.overview.health) and not self.status.fault:
            facts.append(f"{compact(health.posts_per_second)} posts/s")
        line.append(" ").append_text(Text.assemble((" · ", inks.grid)).join(map(Text, facts)))
        room = width - line.cell_len - 3
        source = shortened(self.status.remark() if self.status.remark else self.status.source, room) if room > 8 else ""
        right = Text.assemble((source, inks.faint), " ")
        return line.append(" " * (width - line.cell_len - right.cell_len)).append_text(right)

    def _mode(self, inks: Inks) -> tuple[str, Style]:
        if self.status.fault:
            return "OFFLINE", inks.bad
        if self.status.playhead.at:
            return (
                f"PLAYING ×{self.status.playhead.speed:g}" if self.status.playhead.playing else "PAUSED",
                inks.warning,
            )
        if not self.status.overview:
            return "OPENING", inks.faint
        return ("LIVE", inks.good) if self.status.overview.health else ("STORED", inks.accent)

    def _facts(self, inks: Inks) -> Iterator[Text]:
        overview = self.status.overview
        if self.status.fault:
            stale = " What you see may be out of date." if overview else ""
            yield Text(f"{shortened(self.status.fault, 300)} Reconnecting.{stale}", inks.bad)
        elif overview and overview.health:
            yield from _of_daemon(overview.health, _skipped(overview, inks), self.size.width, inks)
            if self.size.width >= ROOMY:
                yield Text(f"{counted(overview.posts, 'post')} stored", inks.faint)
        elif overview:
            if self.status.had_daemon:
                yield Text("✗ The daemon has stopped. This is what it stored; reconnecting when it is back.", inks.bad)
            yield Text(overview.kept)
            if overview.first and overview.last:
                yield Text(f"{moment(overview.first)} to {moment(overview.last)}")
            yield from _skipped(overview, inks)
            yield Text("no daemon", inks.faint)
        else:
            yield Text("Connecting…", inks.faint)
        if self.status.bell:
            yield Text("bell on", inks.faint)


def _skipped(overview: Overview, inks: Inks) -> list[Text]:
    return [Text(reasons, inks.warning)] if (reasons := coverage.skipped(overview.skipped)) else []


def _of_daemon(health: Health, skipped: list[Text], width: int, inks: Inks) -> Iterator[Text]:
    if health.status == "blocked":
        yield Text(f"✗ Not storing posts: {shortened(health.detail or '', 200)}", inks.bad)
    parts = parts_of(health, inks)
    yield from (text for healthy, text in parts if not healthy)
    yield Text(coverage.flow(health.posts))
    yield from skipped
    for warning in health.warnings:
        yield Text(f"! {shortened(warning, width // 2 - 14)} (i: more)", inks.warning)
    if names := coverage.unplaced(health.unplaced_names, width // COLUMNS_A_NAME):
        yield Text(shortened(names, width - 2), inks.faint)
    learned = age(timedelta(seconds=health.history_s))
    yield Text(f"still learning ({learned} so far)", inks.warning) if health.learning else Text(f"{learned} learned")
    well = [text for healthy, text in parts if healthy]
    if len(well) > width // COLUMNS_A_PART:
        well = [Text.assemble(("● ", inks.good), f"{len(well)} sources and sinks well")]
    yield from well


def parts_of(health: Health, inks: Inks) -> list[tuple[bool, Text]]:
    """Each source and sink, and whether it is healthy."""
    parts = []
    for source in health.sources:
        last = f"{age(health.now - source.last_post_at)} ago" if source.last_post_at else "no posts"
        parts.append((source.healthy, _part(source.name, source.state, source.healthy, source.detail, last, inks)))
    for sink in health.sinks:
        name = "broker" if sink.name == MQTT_SINK else sink.name
        parts.append((sink.healthy, _part(name, sink.state, sink.healthy, sink.detail, "", inks)))
    return parts


def _part(name: str, state: str, healthy: bool, detail: str, last: str, inks: Inks) -> Text:
    sign, style = ("✗", inks.bad) if not healthy else ("●", inks.good) if state == "live" else ("○", inks.warning)
    why = "" if healthy or not detail else f" ({shortened(detail, 60)})"
    return Text.assemble(
        (f"{sign} ", style), shortened(name, 24), (f" {state}{why}", style), (f" {last}" if last else "", inks.faint)
    )
