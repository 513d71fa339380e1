"""Learns a watch's subject from the stored posts, so that nothing else need be kept and erased posts teach nothing."""

from collections.abc import Sequence

from localevents.columns import POST_SCHEMA
from localevents.store.reader import Reader
from localevents.topics.query import Query, words_of
from localevents.topics.stored.search import matching
from localevents.topics.subjects import Subject, learn_subject

LATEST_POSTS = 1_000_000
MOST_FOUND = 2000
OTHERS = 10_000


def stored_subject(reader: Reader, seeds: Sequence[str]) -> Subject | None:
    phrases = [seed for seed in seeds if words_of(seed)]
    if not phrases:
        return None
    hit = matching(Query([phrases], []))
    recent = (
        f"SELECT {', '.join(POST_SCHEMA.names)} FROM posts WHERE seq > (SELECT max(seq) FROM posts) - {LATEST_POSTS}"
    )
    found = reader.query(f"{recent} AND {hit.sql} ORDER BY seq DESC LIMIT {MOST_FOUND}", hit.params)
    others = reader.query(f"{recent} AND NOT {hit.sql} ORDER BY hash(seq) LIMIT {OTHERS}", hit.params)
    subject = learn_subject(found.cast(POST_SCHEMA), others.cast(POST_SCHEMA))
    known = {seed.lower().lstrip("#") for seed in seeds}
    return subject and subject._replace(words=tuple(word for word in subject.words if word not in known))
