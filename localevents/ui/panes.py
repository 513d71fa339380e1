"""The panes of the main screen, and how what one shows follows from another."""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import partial

from rich.text import Text

from localevents.ui.data.overview import Overview
from localevents.ui.data.views import Evidence, Listed, StoredPost
from localevents.ui.phrases import counted, moment, shortened
from localevents.ui.playhead import Playhead
from localevents.ui.widgets.detail import event_page
from localevents.ui.widgets.diary import DiaryList
from localevents.ui.widgets.events import EventList
from localevents.ui.widgets.history import HistoryBar
from localevents.ui.widgets.map import MapPane
from localevents.ui.widgets.page import Page
from localevents.ui.widgets.posts import PostList
from localevents.ui.widgets.status import Status, StatusBar
from localevents.ui.widgets.trending import TopicList

NO_SELECTION = "When an event is listed, this pane shows why it alerted and the posts behind it."


class Panes:
    def __init__(self, name: str, remark: Callable[[], str] | None) -> None:
        self.playhead = Playhead()
        self.status = Status(name, self.playhead, remark)
        self.status_bar = StatusBar(self.status)
        self.events = EventList()
        self.map = MapPane()
        self.detail = Page("detail")
        self.posts = PostList("posts")
        self.trending = TopicList()
        self.diary = DiaryList()
        self.history = HistoryBar(self.playhead)
        self.members = False  # the posts listed are the selected event's, not everyone's
        self._evidence: Evidence | None = None
        self._announced: dict[str, str] = {}  # of the event last asked about
        self._detailed: str | None = None
        self.detail.border_title, self.posts.border_title = "3 Detail", "4 Posts"

    @property
    def selected_id(self) -> str | None:
        return self.events.selected.event.id if self.events.selected else None

    @property
    def map_since(self) -> datetime | None:
        return self.playhead.now - self.map.span if self.playhead.now and self.map.span else None

    def show_overview(self, overview: Overview) -> None:
        self.playhead.first, self.playhead.last = overview.first, overview.last
        if not overview.posts:
            self.trending.show_topics([])
        self.map.show_areas(overview.areas)
        self.status.heard(overview)
        self.status_bar.update()

    def show_fault(self, fault: str) -> None:
        self.status.lost(fault)
        self.status_bar.update()
        if self.status.overview is None:
            self.events.show([], f"{shortened(fault, 400)} Trying again…")
            self.posts.show([], "Not connected.")
            self.trending.show([], "Not connected.")
            self.diary.show([], "Not connected.")

    def show_events(self, listed: Sequence[Listed]) -> None:
        self.events.show_events(listed, self.playhead.now, why_no_events(self.status.overview, self.playhead.at))
        self.show_selection()

    def show_evidence(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self.map.show_evidence(evidence)
        self.show_selection()

    def show_announced(self, answer: tuple[str, str]) -> None:
        self._announced = dict([answer])
        self.show_selection()

    def show_selection(self) -> None:
        listed, since = self.events.selected, self.map_since
        events = [item.event for item in self.events.items]
        lately = [event for event in events if not (since and event.ended_at and event.ended_at < since)]
        self.map.show_events(lately, listed.event if listed else None)
        if listed:
            evidence = self._evidence if self._evidence and self._evidence.event_id == listed.event.id else None
            page = partial(event_page, listed, evidence, self._announced.get(listed.event.id, ""), self.events.now)
            self.detail.show(page, from_top=listed.event.id != self._detailed)
        else:
            self.detail.show(lambda width, inks: [Text(NO_SELECTION, inks.faint)])
        self._detailed = self.selected_id

    def list_members(self, members: bool) -> None:
        self.members = members
        self.posts.show([], "Loading…" if self.selected_id or not members else "No event is selected.", from_top=True)
        self.posts.border_title = "4 Posts · of the event" if members else "4 Posts"

    def show_posts(self, posts: list[StoredPost], of_event: bool) -> None:
        if of_event != self.members:
            return
        held = not of_event and self.posts.cursor > 0
        why_empty = "This event's posts have been erased." if of_event else "No posts yet."
        self.posts.show(posts, why_empty, from_top=not of_event and not held)
        kind = f"{counted(len(posts), 'post')} of the event" if of_event else "held; Home resumes" if held else "latest"
        self.posts.border_title = f"4 Posts · {kind}"


def why_no_events(overview: Overview | None, at: datetime | None) -> str:
    if overview is None:
        return "Loading…"
    health, posts = overview.health, counted(overview.posts, "post")
    if health and (down := [source.name for source in health.sources if not source.healthy]):
        return (
            f"No events, but posts are not arriving from {shortened(', '.join(down), 120)}: see the top of the screen."
        )
    if not overview.posts:
        if health and health.posts.read:
            return f"None of the {counted(health.posts.read, 'post')} read so far was from your area. i says more."
        if health:
            return "No posts have arrived yet. Name a source in the configuration, or send some to POST /posts."
        return "This database has no posts. Fill it with `localevents replay FILE` or `localevents run`."
    if at:
        return f"Nothing had been alerted by {moment(at)}. Space plays on, and }} goes to the next alert."
    if not overview.located:
        return "None of the stored posts has a position or names a known place, so no event can be placed."
    if health and health.learning:
        return f"No events in {posts} so far. The usual rhythm of each place is still being learned."
    return f"All quiet: nothing has stood out from the usual in {posts}."
