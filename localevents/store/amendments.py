"""Edits and erasures of stored posts: finding the posts, and changing everything that quotes them."""

import math
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa

from localevents.columns import ANNOTATION_SCHEMA, POST_SCHEMA
from localevents.records import Deletion, Edit, Event
from localevents.store.database import Connection, explained, insert, open_for_writing, query_with, rewrite, transaction
from localevents.store.dedupe import post_keys
from localevents.store.presence import Field, Presence
from localevents.store.schema import break_lineage, note_traces
from localevents.store.scrubbing import scrub
from localevents.store.snapshots import remove_snapshot

Settled = Callable[[], Connection]  # waits for the writer, so it is called only if there is something to look for

NAMING = ("seq", "source", "id", "time")

_WHOLE = ["seq", *POST_SCHEMA.names]
_SAME_SOURCE = "known.source IS NOT DISTINCT FROM given.source"


def find_edited(settled: Settled, presence: Presence, edits: Sequence[Edit], arriving: pa.Table) -> pa.Table:
    """The posts, stored or arriving, whose text the edits change, reposts included, with their new text."""
    given = _as_table({(edit.source, edit.id): edit for edit in edits}.values())
    columns = ", ".join("given.text" if name == "text" else f"known.{name}" for name in _WHOLE)

    def find(field: Field) -> pa.Table:
        sql = f"""SELECT {columns} FROM known JOIN given
            ON known.{field} = given.id AND {_SAME_SOURCE} AND known.text != given.text"""
        return _find(settled, presence.spans(given, "id", field), given, arriving, sql)

    return _each_once(pa.concat_tables([find("id"), find("repost_of")]))


def find_deleted(settled: Settled, presence: Presence, deletions: Sequence[Deletion], arriving: pa.Table) -> pa.Table:
    """The posts, stored or arriving, that the deletions withdraw, and their reposts, which carry the same text."""

    def find(given: pa.Table, column: str, field: Field, also: str = "true") -> pa.Table:
        sql = f"""SELECT {", ".join(NAMING)} FROM known SEMI JOIN given
            ON known.{field} = given.{column} AND {_SAME_SOURCE} AND {also}"""
        return _find(settled, presence.spans(given, column, field), given, arriving, sql).select(NAMING)

    single = _as_table(each for each in deletions if each.id is not None)
    whole = _as_table(each for each in deletions if each.id is None)
    theirs = "(given.author IS NULL OR known.author = given.author)"
    own = pa.concat_tables([find(single, "id", "id", theirs), find(whole, "author", "author")])
    return _each_once(pa.concat_tables([own, find(own, "id", "repost_of")]))


def may_hold(presence: Presence, deletions: Sequence[Deletion]) -> bool:
    """False if no stored post can be one that they withdraw."""
    is_whole = any(each.id is None for each in deletions)
    given = _as_table(deletions)
    return bool(presence.spans(given, "id", "id") or (is_whole and presence.spans(given, "author", "author")))


def _each_once(posts: pa.Table) -> pa.Table:
    return posts.take(np.unique(posts["seq"].to_numpy(), return_index=True)[1])


def find_authored(connection: Connection, author: str, source: str | None) -> pa.Table:
    """An author's posts, in any letter case and with or without an @, from one source or from all."""
    own = f"""SELECT {", ".join(NAMING)} FROM posts WHERE lower(ltrim(author, '@')) = lower(ltrim($author, '@'))
        AND ($source::VARCHAR IS NULL OR source = $source)"""
    return _with_reposts(connection, own, {"author": author, "source": source})


def find_lapsed(connection: Connection, now: datetime) -> pa.Table:
    """The posts whose authors wanted them gone by now."""
    return _with_reposts(connection, f"SELECT {', '.join(NAMING)} FROM posts WHERE expires_at <= $now", {"now": now})


def next_lapse(connection: Connection) -> float:
    """When the next post expires, in seconds since 1970."""
    [(seconds,)] = connection.execute("SELECT epoch(min(expires_at)) FROM posts").fetchall()
    return math.inf if seconds is None else seconds


def _with_reposts(connection: Connection, own: str, params: dict[str, Any]) -> pa.Table:
    sql = f"""WITH own AS ({own}) FROM own UNION SELECT {", ".join(NAMING)} FROM posts AS copy SEMI JOIN own
        ON copy.repost_of = own.id AND copy.source IS NOT DISTINCT FROM own.source"""
    return connection.sql(sql, params=params).to_arrow_table()


def _as_table(changes: Iterable[Edit | Deletion]) -> pa.Table:
    schema = pa.schema(dict.fromkeys(("source", "id", "author", "text"), pa.string()))
    return pa.Table.from_pylist(list(map(msgspec.structs.asdict, changes)), schema)


def _find(
    settled: Settled, spans: Sequence[tuple[int, int]], given: pa.Table, arriving: pa.Table, sql: str
) -> pa.Table:
    """`sql` reads `given`, and as `known` the arriving posts and those in the spans."""
    if not spans:
        return arriving.select(_WHOLE).slice(0, 0)
    connection, columns = settled(), ", ".join(_WHOLE)
    parts = [f"SELECT {columns} FROM posts WHERE seq BETWEEN {first} AND {last}" for first, last in spans]
    if arriving:
        connection.register("arriving", arriving)
        parts.append(f"SELECT {columns} FROM arriving")
    found = query_with(connection, given, f"WITH known AS NOT MATERIALIZED ({' UNION ALL '.join(parts)}) {sql}")
    if arriving:
        connection.unregister("arriving")
    return found


def apply_edits(connection: Connection, edited: pa.Table) -> list[Event]:
    """`edited` has each post's seq, id, new text and new annotations. Returns the events that now read differently."""
    changes = ", ".join(f"{name} = given.{name}" for name in ("text", *ANNOTATION_SCHEMA.names) if name != "skipped")
    query_with(
        connection, edited, f"UPDATE posts SET {changes}, edited_at = now() FROM given WHERE posts.seq = given.seq"
    )
    break_lineage(connection)
    query_with(connection, edited, "DELETE FROM outbox WHERE seq IN (SELECT seq FROM given)")
    return scrub(connection, _quoting(connection, edited))


def erase(connection: Connection, posts: pa.Table) -> list[Event]:
    """Leaves only a hash of each post's name, so that it is not stored again if it is sent again."""
    quoting = _quoting(connection, posts)
    break_lineage(connection)
    insert(connection, "erased", pa.table({"key": post_keys(posts), "time": posts["time"]}))
    for table in ("posts", "event_posts", "outbox"):
        query_with(connection, posts, f"DELETE FROM {table} WHERE seq IN (SELECT seq FROM given)")
    return scrub(connection, quoting)


def _quoting(connection: Connection, posts: pa.Table) -> list[str]:
    """The events that have one of the posts as a member, or may have shown it."""
    return query_with(
        connection,
        posts,
        """SELECT event_id FROM event_posts SEMI JOIN given USING (seq) UNION
        SELECT event_id FROM (SELECT event_id, unnest(example_ids) AS id FROM revisions) SEMI JOIN given USING (id)""",
    )["event_id"].to_pylist()


def forget_in_file(path: Path, author: str, source: str | None) -> int:
    """Erases an author from a database that no daemon holds, and returns how many posts went."""
    with explained(path), open_for_writing(path) as connection:
        remove_snapshot(path)  # it may know the author from posts that are gone already
        with transaction(connection):
            if posts := find_authored(connection, author, source):
                erase(connection, posts)
                note_traces(connection)
    rewrite(path)
    return len(posts)
