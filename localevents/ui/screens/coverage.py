"""What became of the posts, in full: the status bar has room for only some of it."""

from collections.abc import Iterator
from functools import partial
from typing import ClassVar

from rich.style import Style
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import ModalScreen

from localevents.sinks import coverage
from localevents.ui.data.overview import Overview
from localevents.ui.phrases import literal
from localevents.ui.theme import Inks
from localevents.ui.widgets.page import Page
from localevents.ui.widgets.status import parts_of

NAMES_SHOWN = 40
ADVICE = "If one is a place of yours, add it with `localevents gazetteer add`."


class CoverageScreen(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,i", "dismiss", "Back"), Binding("q", "app.quit", "Quit")]

    def __init__(self, overview: Overview) -> None:
        super().__init__()
        self._overview = overview

    def compose(self) -> ComposeResult:
        page = Page("post")
        page.border_title, page.border_subtitle = "What became of the posts", "Esc goes back"
        yield page

    def on_mount(self) -> None:
        self.query_one(Page).show(partial(_page, self._overview))


def _page(overview: Overview, width: int, inks: Inks) -> Iterator[Text]:
    health = overview.health
    if health:
        for fault in filter(None, [health.detail, *health.warnings]):
            yield from (Text(literal(fault), inks.warning), Text())
    for line in coverage.account(overview.kept, overview.skipped, health, NAMES_SHOWN):
        yield from (Text(literal(line)), Text())
    if health and health.unplaced_names:
        yield from (Text(ADVICE, Style(italic=True)), Text())
    if health:
        yield from (text for _, text in parts_of(health, inks))
