"""Search of the stored posts: ranked posts and events, and the query's timeline."""

from collections.abc import Sequence
from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING, ClassVar

from rich.text import Text
from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Grid, Horizontal
from textual.content import Content
from textual.screen import Screen
from textual.widgets import Input, Label

from localevents.records import Event, UserError
from localevents.ui.data import search
from localevents.ui.data.link import Link
from localevents.ui.data.views import as_posts
from localevents.ui.phrases import counted, moment, shortened
from localevents.ui.polling import in_thread
from localevents.ui.screens.post import PostScreen
from localevents.ui.theme import Inks, sign_of
from localevents.ui.widgets.keybar import KeyBar
from localevents.ui.widgets.page import Page
from localevents.ui.widgets.posts import PostList
from localevents.ui.widgets.rows import Cell, Column, Rows
from localevents.ui.widgets.status import StatusBar
from localevents.ui.widgets.timeline import EpisodeList, chart

if TYPE_CHECKING:
    from localevents.topics.episodes import Timeline

HINT = 'Type words, "a phrase", this OR that, -without or begin*, and press Enter.'
KEY_BAR = (
    ("escape", "Esc", "Back"),
    ("slash", "/", "New search"),
    ("tab", "Tab", "Next pane"),
    ("enter", "Enter", "Open a post, episode or event"),
)


class FoundEvents(Rows[Event]):
    COLUMNS = (Column("", 1), Column("Started", 12, needs=50), Column("Event", 10, share=1))

    def identity(self, item: Event) -> str:
        return item.id

    def cells(self, item: Event, inks: Inks) -> Sequence[Cell]:
        sign = Cell(sign_of(item), inks.of_severity(item.severity))
        return sign, Cell(moment(item.started_at), inks.faint), Cell(item.title)


class SearchScreen(Screen[Event | None]):
    """Closes with an event if one was chosen."""

    AUTO_FOCUS = "Input"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "dismiss(None)", "Back"),
        Binding("slash,s", "new_search", "New search"),
        Binding("q", "app.quit", "Quit"),
    ]

    def __init__(self, link: Link, status: StatusBar) -> None:
        super().__init__()
        self.input = Input(placeholder="words to look for in the stored posts", compact=True)
        self.chart = Page("chart")
        self.episodes = EpisodeList("episodes")
        self.events = FoundEvents("found")
        self.posts = PostList("results")
        self.timeline: Timeline | None = None
        self._link, self._status, self._text = link, status, ""
        self._wanted: str | None = None

    def compose(self) -> ComposeResult:
        yield self._status
        yield Horizontal(Label("Search"), self.input, classes="entry")
        yield Grid(self.chart, self.episodes, self.events, self.posts)
        yield KeyBar(KEY_BAR)

    def on_mount(self) -> None:
        self.chart.can_focus = False
        self._clear(HINT)

    def on_screen_resume(self) -> None:
        if self._wanted is not None:
            self.set_focus(self.input)
        if self._wanted:
            self.input.value = self._wanted
            self._submitted()
        self._wanted = None

    def on_resize(self) -> None:
        self.call_after_refresh(self._draw_chart)

    def look_for(self, text: str) -> None:
        """When the screen is next shown it searches for the text or, if that is empty, waits for some."""
        self._wanted = text

    def action_new_search(self) -> None:
        self.set_focus(self.input)

    @on(Input.Submitted)
    def _submitted(self) -> None:
        self._text = self.input.value
        self._clear("Searching…")
        self.set_focus(self.posts)
        self.run_worker(self._search(), group="search", exclusive=True)

    @on(Rows.Moved, "#episodes")
    def _draw_chart(self) -> None:
        if self.timeline and any(self.timeline.counts):
            self.chart.show(partial(chart, self.timeline, self.episodes.selected, max(1, self.chart.size.height - 2)))

    @on(Rows.Opened, "#episodes")
    def _episode_opened(self) -> None:
        if episode := self.episodes.selected:
            self.set_focus(self.posts)
            question = search.Question(self._text, episode.started_at, episode.ended_at + timedelta.resolution)
            self.run_worker(self._list(question), group="search", exclusive=True)

    @on(Rows.Opened, "#found")
    def _event_opened(self) -> None:
        self.dismiss(self.events.selected)

    @on(Rows.Opened, "#results")
    def _post_opened(self) -> None:
        if post := self.posts.selected:
            self.app.push_screen(PostScreen(post))

    async def _search(self) -> None:
        if not await self._list(search.Question(self._text)):
            return
        try:
            self.timeline = await in_thread(partial(self._link.call, search.timeline, self._text))
        except UserError as error:
            self.episodes.show([], shortened(str(error), 300))
            self.chart.show(lambda width, inks: [])
        else:
            self.episodes.show(self.timeline.episodes, "Talk of it never rose above the usual.")
            self.episodes.border_title = counted(len(self.timeline.episodes), "episode")
            self.chart.show(lambda width, inks: [])
            self._draw_chart()

    async def _list(self, question: search.Question) -> bool:
        """Says whether any post matched."""
        try:
            found = await in_thread(partial(self._link.call, search.results, question))
        except UserError as error:
            self._clear(shortened(str(error), 300))
            self.set_focus(self.input)
            return False
        if not found.matches and not question.since:
            self._clear(f"No stored post matches “{shortened(question.text, 60)}”. Press / to try other words.")
        else:
            self.posts.show(as_posts(found.posts), "No post matches.", from_top=True)
        self.events.show(found.events, "No event matches.", from_top=True)
        self.events.border_title = counted(len(found.events), "event")
        period = f" in the episode of {moment(question.since)}" if question.since else ""
        self.posts.border_title = f"{counted(found.matches, 'post')}{period} · best first"
        widened = f"also finds: {' '.join(found.expansion)}" if found.expansion else ""
        self.posts.border_subtitle = Content(shortened(widened, 120))
        return found.matches > 0

    def _clear(self, why: str) -> None:
        self.timeline = None
        self.chart.show(lambda width, inks: [Text(why if why.endswith("…") else "", inks.faint)])
        self.episodes.show([], "")
        self.events.show([], "")
        self.posts.show([], why)
        self.chart.border_title, self.episodes.border_title = "Timeline", "Episodes"
        self.events.border_title, self.posts.border_title, self.posts.border_subtitle = "Events", "Posts", None
