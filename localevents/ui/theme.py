"""The dark and light themes. Colour only ever repeats what a sign or a word already says."""

from bisect import bisect
from dataclasses import dataclass

from rich.style import Style
from textual.app import App
from textual.theme import Theme

from localevents.records import Event, Severity

DARK = Theme(
    "dark", primary="#5fafd7", accent="#5fafd7", secondary="#3a4656", foreground="#d8dee9", background="#11151c",
    surface="#11151c", panel="#1e2530", warning="#ffb454", error="#ff6b6b", success="#7fd88f",
)  # fmt: skip
LIGHT = Theme(
    "light", primary="#00629b", accent="#00629b", secondary="#b4bcc8", foreground="#1f2530", background="#fbfbf8",
    surface="#fbfbf8", panel="#e6e9ee", warning="#a35a00", error="#c01c28", success="#1a7f37", dark=False,
)  # fmt: skip

SEVERITY_SIGNS: dict[Severity, str] = {"low": "●", "medium": "◆", "high": "▲"}
MOOD_STEPS = (-0.35, -0.12, 0.12, 0.35)
MOOD_SIGNS = ("--", "-", "", "+", "++")


@dataclass(frozen=True)
class Inks:
    accent: Style
    good: Style
    warning: Style
    bad: Style
    low: Style
    area: Style
    faint: Style
    grid: Style
    street: Style
    water: Style
    cursor: Style
    idle_cursor: Style
    density: tuple[Style, ...]  # sparse to dense
    mood: tuple[Style, ...]  # backgrounds, from very negative to very positive

    def of_event(self, event: Event) -> Style:
        if event.status != "active":
            return self.faint
        return self.of_severity(event.severity)

    def of_severity(self, severity: Severity) -> Style:
        return {"low": self.low, "medium": self.warning, "high": self.bad}[severity]

    def of_mood(self, level: int) -> Style:
        return (self.bad, self.bad, self.faint, self.good, self.good)[level]


def _inks(theme: Theme, singles: str, cursors: str, density: str, mood: str) -> Inks:
    low, area, faint, grid, street, water = (Style(color=colour) for colour in singles.split())
    cursor, idle_cursor = (Style(bgcolor=colour, bold=True) for colour in cursors.split())
    return Inks(
        Style(color=theme.accent), Style(color=theme.success), Style(color=theme.warning), Style(color=theme.error),
        low, area, faint, grid, street, water, cursor, idle_cursor,
        tuple(Style(color=colour) for colour in density.split()),
        tuple(Style(bgcolor=colour) for colour in mood.split()),
    )  # fmt: skip


DARK_INKS = _inks(
    DARK,
    singles="#e5dc82 #c792ea #8793a5 #55627a #474d57 #2f5d7c",
    cursors="#25415c #1e2937",
    density="#3b566e #44789e #55a6cf #a5e3ff",
    mood="#5a1f26 #38191f #1a2029 #16301f #1c4a2a",
)
LIGHT_INKS = _inks(
    LIGHT,
    singles="#6f6a00 #8041b5 #626c7a #a3abb8 #bcbcb6 #8fc1e6",
    cursors="#c5e0f5 #e6ebf1",
    density="#a3bdd1 #6b9cc0 #2f77ab #06406e",
    mood="#f5b8b8 #fadede #eeeeea #dcf2df #b2e2ba",
)


def inks_of(app: App) -> Inks:
    return DARK_INKS if app.current_theme.dark else LIGHT_INKS


def mood_level(sentiment: float) -> int:
    return bisect(MOOD_STEPS, sentiment)


def sign_of(event: Event) -> str:
    return "?" if event.detected_at is None else SEVERITY_SIGNS[event.severity]
