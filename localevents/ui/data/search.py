"""A query's ranked posts and events, and its timeline."""

from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

from localevents.store.queries import Filter
from localevents.store.reader import Reader
from localevents.topics.stored.search import Results, search

if TYPE_CHECKING:
    from localevents.topics.episodes import Timeline

MOST_RESULTS = 200


class Question(NamedTuple):
    text: str
    since: datetime | None = None
    until: datetime | None = None


def results(reader: Reader, question: Question) -> Results:
    return search(reader, question.text, Filter(since=question.since, until=question.until), MOST_RESULTS)


def timeline(reader: Reader, text: str) -> "Timeline":
    from localevents.topics.stored.timelines import query_timeline  # slow to import, so on the worker's thread

    return query_timeline(reader, text)
