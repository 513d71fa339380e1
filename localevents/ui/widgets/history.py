"""The strip of time along the bottom: posts as bars, alerts as marks, and the moment on screen."""

import time
from bisect import bisect_left, bisect_right
from datetime import datetime, timedelta

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from localevents.ui.charts import sparkline
from localevents.ui.data.views import Activity
from localevents.ui.phrases import moment
from localevents.ui.playhead import Playhead, read_speed, read_time
from localevents.ui.screens.prompt import Prompt
from localevents.ui.theme import inks_of
from localevents.ui.zone import local

FRAME_S = 0.25
LABEL = 14  # columns for the time at each end
LONGEST_WHOLE = timedelta(days=4)


class HistoryBar(Widget):
    ALLOW_SELECT = False

    class Moved(Message):
        """The playhead moved, or started or stopped."""

    def __init__(self, playhead: Playhead) -> None:
        super().__init__()
        self.playhead = playhead
        self._activity: Activity | None = None
        self._alerts: list[datetime] = []
        self._ticked_at = time.monotonic()

    def on_mount(self) -> None:
        self.set_interval(FRAME_S, self._tick)

    def window(self) -> tuple[datetime, datetime, int] | None:
        """All that is stored if that is a few days, and otherwise the day of the moment shown; and its steps."""
        first, last, now = self.playhead.first, self.playhead.last, self.playhead.now
        if not (first and last and now):
            return None
        if last - first > LONGEST_WHOLE:
            midnight = local(now).replace(hour=0, minute=0, second=0, microsecond=0)
            first, last = midnight, midnight + timedelta(days=1)
        return first, last, max(1, self.app.size.width - 2 * LABEL)

    def show(self, activity: Activity, alerts: list[datetime]) -> None:
        self._activity, self._alerts = activity, alerts
        self.refresh()

    def action_toggle_play(self) -> None:
        self.playhead.toggle()
        self._moved()

    def action_step(self, minutes: float) -> None:
        self.playhead.step(timedelta(minutes=minutes))
        self._moved()

    def action_alert(self, direction: int) -> None:
        if now := self.playhead.now:
            index = bisect_right(self._alerts, now) if direction > 0 else bisect_left(self._alerts, now) - 1
            if 0 <= index < len(self._alerts):
                self.seek(self._alerts[index])
            else:
                self.notify(f"There is no {'later' if direction > 0 else 'earlier'} alert.")

    def action_faster(self) -> None:
        self._set_speed(self.playhead.next_speed(faster=True))

    def action_slower(self) -> None:
        self._set_speed(self.playhead.next_speed(faster=False))

    def action_ask_speed(self) -> None:
        hint = "Times as fast as it happened: 60 plays a minute each second."
        self.app.push_screen(Prompt("Speed", hint, lambda typed: self._set_speed(read_speed(typed))))

    def action_ask_time(self) -> None:
        first, last, now = self.playhead.first, self.playhead.last, self.playhead.now
        if first and last and now:
            hint = f"14:30, or {local(now):%Y-%m-%d} 14:30. Posts run from {moment(first)} to {moment(last)}."
            self.app.push_screen(Prompt("Go to time", hint, lambda typed: self.seek(read_time(typed, now))))

    def action_follow(self) -> None:
        self.playhead.follow()
        self._moved()

    def seek(self, to: datetime) -> None:
        self.playhead.seek(to)
        self._moved()

    def on_mouse_down(self, press: events.MouseDown) -> None:
        if shown := self._activity:
            self.seek(shown.start + (shown.end - shown.start) * ((press.x - LABEL + 0.5) / len(shown.counts)))

    def on_mouse_move(self, move: events.MouseMove) -> None:
        if move.button:
            self.on_mouse_down(move)  # type: ignore[arg-type]

    def render_line(self, y: int) -> Strip:
        base, inks, shown, now = self.rich_style, inks_of(self.app), self._activity, self.playhead.now
        if not shown or not now:
            return Strip.blank(self.size.width, base)
        steps, length = len(shown.counts), max(timedelta(seconds=1), shown.end - shown.start)
        here, *alerts = (
            min(steps - 1, int((when - shown.start) / length * steps))
            for when in (max(now, shown.start), *(at for at in self._alerts if shown.start <= at <= shown.end))
        )
        styles = [inks.density[1] if step <= here else inks.grid for step in range(steps)]
        for step in alerts:
            styles[step] = inks.warning
        cells = [Segment(bar, base + style) for bar, style in zip(sparkline(shown.counts), styles, strict=True)]
        cells[here] = Segment("┃", base + inks.accent + Style(bold=True, reverse=self.playhead.at is not None))
        start = Segment(f"{moment(shown.start)} ".rjust(LABEL), base + inks.faint)
        end = Segment(f" {moment(shown.end)}", base + inks.faint)
        return Strip([start, *cells, end]).simplify().adjust_cell_length(self.size.width, base)

    def _set_speed(self, speed: float) -> None:
        self.playhead.speed = speed
        if not self.playhead.playing:
            self.app.clear_notifications()
            self.notify(f"History will play at ×{speed:g}. Space plays it.", timeout=2)
        self._moved()

    def _tick(self) -> None:
        before, self._ticked_at = self._ticked_at, time.monotonic()
        if self.playhead.playing:
            self.playhead.advance(self._ticked_at - before)
            self._moved()

    def _moved(self) -> None:
        self.refresh()
        self.post_message(self.Moved())
