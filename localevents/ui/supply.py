"""Which question each pane puts to the database, and where the answer goes."""

from collections.abc import Callable
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any, TypeVar

from localevents.config import Config
from localevents.records import EPOCH, Category, Event, UserError
from localevents.sinks.report import contents
from localevents.store import queries
from localevents.store.database import Unavailable
from localevents.store.queries import Filter
from localevents.store.reader import Reader
from localevents.topics.topic import Topic
from localevents.ui.data import events, ground, posts
from localevents.ui.data.link import Link
from localevents.ui.data.overview import Overview, overview
from localevents.ui.data.views import Activity, Listed, StoredPost
from localevents.ui.map.viewport import WORLD, Box, box_around
from localevents.ui.panes import Panes
from localevents.ui.phrases import literal
from localevents.ui.polling import Poller
from localevents.ui.triage import Lookout

if TYPE_CHECKING:
    from localevents.topics.diary import Entry

Question = TypeVar("Question")
Answer = TypeVar("Answer")

LIVE_SPAN = timedelta(hours=6)
FLOWING_INTERVAL_S, STILL_INTERVAL_S = 0.5, 1.5
TOPICS_INTERVAL_S = 20.0
TOPICS_STEP_S = 300  # of stream time


class Supply:
    """A pane that is not on screen asks nothing."""

    def __init__(self, link: Link, panes: Panes, config: Config, announce: Callable[[list[Event]], None]):
        self._link, self._panes, self._announce = link, panes, announce
        self._gazetteer, self._zone = config.gazetteer, config.zone
        self._lookout = Lookout()
        self._event_reader = events.EventReader()
        self._complaint = ""
        self._overview = Poller(lambda: True, lambda _: link.call(overview), self._show_overview, self._lost, object)
        self.events = self._poller(self._ask_events, self._read_events, self._show_events)
        self.pollers: list[Poller[Any, Any]] = [
            self._overview,
            self.events,
            self._poller(self._ask_evidence, posts.evidence, panes.show_evidence),
            self._poller(self._ask_posts, _read_posts, lambda answer: panes.show_posts(*answer)),
            self._poller(self._ask_ground, ground.ground, panes.map.show_ground, 1),
            self._poller(self._ask_home, lambda reader, _: ground.home(reader), self._show_home, costly=True),
            self._poller(panes.history.window, _read_history, lambda answer: panes.history.show(*answer), 2),
            self._poller(self._ask_topics, self._read_topics, panes.trending.show_topics, TOPICS_INTERVAL_S, True),
            self._poller(self._ask_diary, self._read_diary, panes.diary.show_entries, TOPICS_INTERVAL_S, True),
            self._poller(self._ask_announced, self._read_announced, panes.show_announced, 2, costly=True),
        ]

    def wake(self) -> None:
        for poller in self.pollers:
            poller.wake()

    def _poller(
        self,
        ask: Callable[[], Question | None],
        read: Callable[[Reader, Question], Answer],
        show: Callable[[Answer], None],
        interval_s: float = 0.5,
        costly: bool = False,
    ) -> Poller[Question, Answer]:
        status = self._panes.status
        return Poller(
            lambda: ask() if status.overview and not status.fault else None,
            lambda question: self._link.call(read, question),
            show,
            self._failed,
            None if costly else lambda: status.overview and status.overview.version,
            interval_s,
        )

    def _show_overview(self, answer: Overview) -> None:
        before, lost = self._panes.status.overview, self._panes.status.fault
        self._panes.show_overview(answer)
        flowing = answer.health or not before or before.version != answer.version
        self._overview.interval_s = FLOWING_INTERVAL_S if flowing else STILL_INTERVAL_S
        if not before and answer.health:
            self._panes.map.set_span(LIVE_SPAN)
        if not before or lost or bool(before.health) != bool(answer.health):
            self.events.refresh()
            self.wake()

    def _lost(self, error: UserError) -> None:
        self._panes.show_fault(str(error))

    def _failed(self, error: UserError) -> None:
        """A lost connection is the status bar's to report. Anything else is said once."""
        if not isinstance(error, Unavailable) and str(error) != self._complaint:
            self._complaint = str(error)
            self._panes.status_bar.notify(literal(str(error)), severity="error", timeout=10, markup=False)

    def _ask_events(self) -> events.Question:
        playhead = self._panes.playhead
        return events.Question(playhead.now, playhead.at is not None, self._panes.events.weak)

    def _read_events(self, reader: Reader, question: events.Question) -> tuple[list[Listed], bool]:
        return self._event_reader.read(reader, question), question.past

    def _show_events(self, answer: tuple[list[Listed], bool]) -> None:
        listed, past = answer
        self._panes.show_events(listed)
        if not past and (news := self._lookout.news(listed)):
            self._announce(news)

    def _ask_evidence(self) -> posts.Members | None:
        selected = self._panes.selected_id
        return posts.Members(selected, self._panes.playhead.at) if selected else None

    def _ask_posts(self) -> posts.Members | posts.Latest | None:
        panes = self._panes
        if not panes.posts.display:
            return None
        if panes.members:
            return self._ask_evidence()
        if panes.posts.cursor:
            return posts.Latest(None, tuple(post.seq for post in panes.posts.items))
        return posts.Latest(panes.playhead.at)

    def _ask_ground(self) -> ground.Question | None:
        panes = self._panes
        if not (panes.map.display and panes.map.has_home):
            return None
        voronoi = "voronoi" in panes.map.shown_layers
        return ground.Question(panes.map.view, panes.map_since, panes.playhead.at, voronoi, self._gazetteer)

    def _ask_home(self) -> int | None:
        """Asked again each time that the posts have doubled."""
        known = self._panes.status.overview
        return known.located.bit_length() if known else None

    def _show_home(self, box: Box | None) -> None:
        circles = [area for area in self._panes.map.areas if area.radius_m]
        if not box and circles:
            box = box_around(circles[0].latitude, circles[0].longitude, circles[0].radius_m)
        self._panes.map.set_home(box or WORLD)

    def _ask_topics(self) -> int | None:
        now = self._panes.playhead.now
        return int(now.timestamp() // TOPICS_STEP_S) if now and self._panes.trending.display else None

    def _read_topics(self, reader: Reader, _: int) -> list[Topic]:
        from localevents.topics.stored.trending import trending  # slow to import, so on the worker's thread

        return trending(reader, ground.gazetteer(self._gazetteer), self._panes.playhead.at)

    def _ask_diary(self) -> tuple[datetime | None, int] | None:
        panes = self._panes
        return (
            (panes.playhead.at, panes.status.overview.posts) if panes.diary.display and panes.status.overview else None
        )

    def _read_diary(self, reader: Reader, question: tuple[datetime | None, int]) -> list["Entry"]:
        now, places = self._panes.playhead.now or EPOCH, ground.gazetteer(self._gazetteer)
        return contents.coming_up(reader, now, self._zone, places, Filter(until=question[0]))

    def _ask_announced(self) -> tuple[str, Category] | None:
        listed = self._panes.events.selected
        return (listed.event.id, listed.event.category) if listed else None

    def _read_announced(self, reader: Reader, question: tuple[str, Category]) -> tuple[str, str]:
        event = queries.event(reader, question[0])
        places = ground.gazetteer(self._gazetteer)
        notices = contents.announced(reader, [event] if event else [], self._zone, places)
        return question[0], next(iter(notices.values()), "")


def _read_posts(reader: Reader, question: posts.Members | posts.Latest) -> tuple[list[StoredPost], bool]:
    return posts.feed(reader, question), isinstance(question, posts.Members)


def _read_history(reader: Reader, window: tuple[datetime, datetime, int]) -> tuple[Activity, list[datetime]]:
    return posts.activity(reader, *window), events.alert_times(reader)
