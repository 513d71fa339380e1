"""The main screen: lays out the panes and answers keys."""

from collections.abc import Callable
from functools import partial
from typing import ClassVar

from textual import events, on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Grid, Horizontal
from textual.screen import Screen
from textual.widgets import Input, Label

from localevents.config import Config
from localevents.records import Event
from localevents.store.verdicts import Verdict
from localevents.ui import triage
from localevents.ui.actions import handover, tuning
from localevents.ui.actions.clerk import Clerk
from localevents.ui.actions.correcting import Correcting
from localevents.ui.data import posts
from localevents.ui.data.link import Link
from localevents.ui.data.views import Author, Listed
from localevents.ui.keys import COMMANDS, KEY_BAR
from localevents.ui.panes import Panes
from localevents.ui.phrases import counted, shortened
from localevents.ui.screens.coverage import CoverageScreen
from localevents.ui.screens.help import HelpScreen
from localevents.ui.screens.post import PostScreen
from localevents.ui.screens.search import SearchScreen
from localevents.ui.supply import Supply
from localevents.ui.widgets.history import HistoryBar
from localevents.ui.widgets.keybar import KeyBar
from localevents.ui.widgets.map import MapPane
from localevents.ui.widgets.rows import Rows
from localevents.ui.widgets.status import StatusBar
from localevents.ui.zone import local

WIDE = (140, 36)  # columns and rows from which all five panes fit
PANES_OF = {
    "wide": ("events", "map", "detail", "posts", "trending"),
    "narrow": ("events", "map", "detail"),
    "wide-study": ("map", "detail", "posts"),
    "narrow-study": ("detail", "posts"),
}


class FilterInput(Input):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("down", "submit", show=False)]


class Desk(Screen[None]):
    AUTO_FOCUS = "#events"
    BINDINGS: ClassVar[list[BindingType]] = [key.binding for key in COMMANDS]

    def __init__(
        self, link: Link, config: Config, bell: bool, remark: Callable[[], str] | None, user: str | None
    ) -> None:
        super().__init__()
        self.panes = Panes(link.name, remark)
        self.panes.status.bell = bell
        self._gazetteer, self._cap_sender = config.gazetteer, config.cap_sender
        self._supply = Supply(link, self.panes, config, self._announce)
        self._clerk = Clerk(self, link, user, self._supply.events.refresh)
        self._filter = FilterInput(placeholder="words that must occur, -words that must not", compact=True)
        self._filter_line = Horizontal(Label("Filter"), self._filter, classes="entry")
        self._search = SearchScreen(link, StatusBar(self.panes.status))
        self._filled: str | None = None  # the pane that fills the screen
        self._studying = False  # one event, with its posts, in place of the list

    def compose(self) -> ComposeResult:
        panes = self.panes
        yield panes.status_bar
        yield self._filter_line
        yield Grid(panes.events, panes.map, panes.detail, panes.posts, panes.trending, panes.diary, id="panes")
        yield panes.history
        yield KeyBar(KEY_BAR)

    def on_mount(self) -> None:
        self.app.install_screen(self._search, "search")  # so that it keeps its results between visits
        self._filter_line.display = False
        self._place_panes()
        for poller in self._supply.pollers:
            self.run_worker(poller.run())

    def on_resize(self) -> None:
        self._place_panes()

    async def action_on(self, widget: str, action: str) -> None:
        await self.app.run_action(action, self.query_one(widget))

    def action_help(self) -> None:
        self.app.push_screen(HelpScreen())

    def action_search(self, text: str = "") -> None:
        self._search.look_for(text)
        self.app.push_screen(self._search, self._go_to)

    def action_pane(self, name: str) -> None:
        """A pane that has no place in this layout fills the screen."""
        self._set_study(self._studying and name != "events")
        self._filled = name if name not in PANES_OF[self._layout_name] else None
        self._place_panes(name)

    def action_fill(self) -> None:
        self._filled = None if self._filled or not self.focused else self.focused.id
        self._place_panes()

    def action_back(self) -> None:
        if self._filled and not self._filter.has_focus:
            self._filled = None
        elif self._studying:
            self._set_study(False)
        else:
            self._filter.value, self._filter_line.display = "", False
        self._place_panes("detail" if self._studying else "events")

    def action_bell(self) -> None:
        self.panes.status.bell ^= True
        self.panes.status_bar.update()

    def action_filter(self) -> None:
        self.action_pane("events")
        self._filter_line.display = True
        self.set_focus(self._filter)

    def action_order(self) -> None:
        self.panes.events.next_order()

    def action_weak(self) -> None:
        self.panes.events.weak ^= True
        self._relist()

    def action_members(self) -> None:
        self.panes.list_members(not self.panes.members)
        self._supply.wake()

    def action_coverage(self) -> None:
        if overview := self.panes.status.overview:
            self.app.push_screen(CoverageScreen(overview))

    def action_judge(self, verdict: Verdict) -> None:
        if listed := self._selected():
            handover.judge(self._clerk, listed, verdict)

    def action_acknowledge(self) -> None:
        if listed := self._selected():
            handover.acknowledge(self._clerk, listed)

    def action_assign(self) -> None:
        if listed := self._selected():
            handover.assign(self._clerk, listed)

    def action_note(self) -> None:
        if listed := self._selected():
            handover.note(self._clerk, listed)

    def action_correct(self) -> None:
        if listed := self._selected():
            others, view = [item.event for item in self.panes.events.all], self.panes.map.view
            Correcting(self._clerk, listed.event, others, (view.latitude, view.longitude), self._gazetteer).start()

    def action_mute(self) -> None:
        listed = self.panes.events.selected
        self._with_authors(partial(tuning.mute, self._clerk, event=listed.event if listed else None))

    def action_trust(self) -> None:
        self._with_authors(partial(tuning.trust, self._clerk))

    def action_rules(self) -> None:
        tuning.review(self._clerk)

    def action_copy(self) -> None:
        if listed := self._selected():
            self.app.copy_to_clipboard(triage.summary(listed))
            self.notify("Copied the event's summary.")

    def action_export(self) -> None:
        def accept(typed: str) -> None:
            path = triage.export_path(typed)
            export = partial(triage.export, events=shown, path=path, cap_sender=self._cap_sender)
            self._clerk.write(export, f"Wrote {amount} to {path}")

        if self._selected():
            shown = [item.event for item in self.panes.events.items]
            amount, name = counted(len(shown), "event"), f"events-{local(self.panes.events.now):%Y%m%d-%H%M}"
            hint = f"The name's ending sets the format: {' '.join(triage.FORMATS)} (CAP)."
            self._clerk.ask(f"Export {amount}", hint, accept, f"{name}.geojson")

    @on(Input.Changed)
    def _filter_changed(self, changed: Input.Changed) -> None:
        self.panes.events.filter = changed.value
        self._relist()

    @on(Input.Submitted)
    def _filter_entered(self) -> None:
        self._filter_line.display = False
        self._place_panes("events")

    def on_descendant_blur(self, blur: events.DescendantBlur) -> None:
        if blur.widget is self._filter and self.focused is not self._filter:  # it may have been opened again since
            self._filter_line.display = False

    @on(Rows.Moved, "#events")
    def _event_selected(self) -> None:
        self.panes.show_selection()
        if listed := self.panes.events.selected:
            self.panes.map.reveal(listed.event)
        self._supply.wake()

    @on(Rows.Opened, "#events")
    def _event_opened(self) -> None:
        self._filled = None
        self._set_study(True)
        self._place_panes("detail")

    @on(Rows.Opened, "#posts")
    def _post_opened(self) -> None:
        if post := self.panes.posts.selected:
            self.app.push_screen(PostScreen(post))

    @on(Rows.Opened, "#trending")
    def _topic_opened(self) -> None:
        if topic := self.panes.trending.selected:
            self.action_search(" ".join(topic.keywords[:2]))

    @on(Rows.Opened, "#diary")
    def _announcement_opened(self) -> None:
        if entry := self.panes.diary.selected:
            self.action_search(" ".join(entry.keywords[:2]))

    @on(MapPane.Picked)
    def _event_picked(self, picked: MapPane.Picked) -> None:
        self.panes.events.select_event(picked.event_id)

    @on(Rows.Moved, "#posts")
    @on(MapPane.Changed)
    def _other_data_needed(self) -> None:
        self._supply.wake()

    @on(HistoryBar.Moved)
    def _time_moved(self) -> None:
        self.panes.status_bar.update()
        self._supply.wake()

    @property
    def _layout_name(self) -> str:
        wide = self.app.size.width >= WIDE[0] and self.app.size.height >= WIDE[1]
        return ("wide" if wide else "narrow") + ("-study" if self._studying else "")

    def _place_panes(self, focus: str | None = None) -> None:
        grid = self.query_one("#panes")
        shown = [self._filled] if self._filled else PANES_OF[self._layout_name]
        grid.set_classes("filled" if self._filled else self._layout_name)
        for pane in grid.children:
            pane.display = pane.id in shown
        if focus or not (self.focused and self.focused.display):
            self.set_focus(grid.get_child_by_id(focus or shown[0]))
        self._supply.wake()

    def _set_study(self, studying: bool) -> None:
        if studying != self._studying:
            self._studying = studying
            self.panes.list_members(studying)
            self.panes.map.action_fit_event() if studying else self.panes.map.action_fit()

    def _relist(self) -> None:
        self.panes.events.relist()
        self.panes.show_selection()
        self._supply.wake()

    def _selected(self) -> Listed | None:
        if not self.panes.events.selected:
            self.notify("There is no event on screen.", severity="warning")
        return self.panes.events.selected

    def _go_to(self, event: Event | None) -> None:
        if event:
            self._filter.value = self.panes.events.filter = ""
            self._relist()
            self.panes.events.select_event(event.id)
            self.action_pane("events")

    def _with_authors(self, offer: Callable[[list[Author]], None]) -> None:
        """The author of the post in focus, or else those of the selected event."""
        post, event_id = self.panes.posts.selected, self.panes.selected_id
        if self.panes.posts.has_focus and post and post.author:
            offer([Author(post.author, post.author_name or post.author, 1, post.text)])
        elif event_id:
            self._clerk.read(partial(posts.authors, question=posts.Members(event_id, None)), offer)
        else:
            offer([])

    def _announce(self, news: list[Event]) -> None:
        """A new alert speaks for itself at the top of the list. Anywhere else, it needs a notice."""
        if self.panes.status.bell and any(event.severity == "high" for event in news):
            self.app.bell()
        listing = self.panes.events
        in_view = listing.items[listing.scroll_offset.y :][: listing.size.height - 1]
        seen = {item.event.id for item in in_view} if self.is_active and listing.display else set()
        if unseen := [event for event in news if event.id not in seen]:
            title = counted(len(unseen), "new alert")
            self.notify(shortened(unseen[0].title, 120), title=title, severity="warning", markup=False)
