"""The keys, and what the signs mean."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import ClassVar

from rich.style import Style
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import ModalScreen

from localevents.ui.keys import KEYS
from localevents.ui.theme import SEVERITY_SIGNS, Inks
from localevents.ui.widgets.page import Page

COLUMN = 38
SIGNS = (
    (" ".join(SEVERITY_SIGNS.values()), "Low, medium and high severity"),
    ("?", "A weak candidate: no alert"),
    ("○", "A past event, on the map"),
    ("✓ ✗ ✎", "Confirmed, dismissed, noted"),
    ("» @", "Acknowledged, assigned"),
    ("★ !", "Official; has calls for help"),
    ("~", "The spot is not known"),
    ("+ -", "Positive and negative mood"),
    ("⠪⡵⠢", "Posts; an event's are coloured"),
)


class HelpScreen(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,question_mark,f1", "dismiss", "Back"),
        Binding("q", "app.quit", "Quit"),
    ]

    def compose(self) -> ComposeResult:
        page = Page("help")
        page.border_title, page.border_subtitle = "Keys", "↓ scrolls · Esc goes back"
        yield page

    def on_mount(self) -> None:
        self.query_one(Page).show(_page)


def _page(width: int, inks: Inks) -> Iterator[Text]:
    sections = {name: [(key.label, key.does) for key in keys] for name, keys in KEYS.items()} | {"Signs": list(SIGNS)}
    columns: list[list[Text]] = [[] for _ in range(max(1, width // (COLUMN - 1)))]
    for name, entries in sections.items():
        lines = [Text.assemble((f"{label:>5} ", inks.accent), does) for label, does in entries]
        min(columns, key=len).extend([Text.assemble((name, Style(bold=True))), *lines, Text()])
    for row in zip_longest(*columns, fillvalue=Text()):
        line = Text()
        for number, cell in enumerate(row):
            line.append(" " * (number * (width // len(columns)) - line.cell_len)).append_text(cell)
        line.rstrip()
        yield line
