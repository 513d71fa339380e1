"""Edits and erasures of stored posts: finding the posts, and changing everything that quotes them."""

from collections.abc import Sequence
from pathlib import Path

import msgspec
import pyarrow as pa

from localevents.columns import ANNOTATION_SCHEMA, POST_SCHEMA
from localevents.records import Deletion, Edit, Event
from localevents.store.database import Connection, insert, open_for_writing, query_with, rewrite, transaction
from localevents.store.dedupe import post_keys
from localevents.store.schema import break_lineage
from localevents.store.scrubbing import scrub
from localevents.store.snapshots import remove_snapshot

NAMING = ("seq", "source", "id", "time")

_COLUMNS = ", ".join(["seq", *POST_SCHEMA.names])


def find_edited(connection: Connection, edits: Sequence[Edit], arriving: pa.Table) -> pa.Table:
    """The posts, stored or arriving, whose text the edits change, with their new text."""
    last = {(edit.source, edit.id): edit for edit in edits}
    return _find(
        connection,
        list(last.values()),
        arriving,
        """SELECT known.* REPLACE (given.text AS text) FROM known JOIN given
        ON known.id = given.id AND known.source IS NOT DISTINCT FROM given.source AND known.text != given.text""",
    )


def find_deleted(connection: Connection, deletions: Sequence[Deletion], arriving: pa.Table) -> pa.Table:
    """The posts, stored or arriving, that the deletions withdraw."""
    same_source = "known.source IS NOT DISTINCT FROM given.source"
    return _find(
        connection,
        deletions,
        arriving,
        _with_reposts(
            f"""SELECT {", ".join(NAMING)} FROM known SEMI JOIN given
            ON known.id = given.id AND {same_source} AND (given.author IS NULL OR known.author = given.author)
            UNION SELECT {", ".join(NAMING)} FROM known SEMI JOIN given
            ON known.author = given.author AND {same_source} AND given.id IS NULL""",
            "known",
        ),
    )


def find_authored(connection: Connection, author: str, source: str | None) -> pa.Table:
    """An author's posts, whatever the letter case and with or without an @, from one source or from all."""
    own = f"""SELECT {", ".join(NAMING)} FROM posts WHERE lower(ltrim(author, '@')) = lower(ltrim($author, '@'))
        AND ($source::VARCHAR IS NULL OR source = $source)"""
    return connection.sql(_with_reposts(own, "posts"), params={"author": author, "source": source}).to_arrow_table()


def _with_reposts(own: str, posts: str) -> str:
    """A repost carries the same text."""
    return f"""FROM (WITH own AS ({own}) FROM own UNION SELECT {", ".join(NAMING)} FROM {posts} AS copy SEMI JOIN own
        ON copy.repost_of = own.id AND copy.source IS NOT DISTINCT FROM own.source)"""


def _find(connection: Connection, changes: Sequence[Edit | Deletion], arriving: pa.Table, sql: str) -> pa.Table:
    schema = pa.schema(dict.fromkeys(("source", "id", "author", "text"), pa.string()))
    given = pa.Table.from_pylist(list(map(msgspec.structs.asdict, changes)), schema)
    connection.register("arriving", arriving)
    known = f"SELECT {_COLUMNS} FROM posts UNION ALL SELECT {_COLUMNS} FROM arriving"
    found = query_with(connection, given, f"WITH known AS NOT MATERIALIZED ({known}) {sql}")
    connection.unregister("arriving")
    return found


def apply_edits(connection: Connection, edited: pa.Table) -> list[Event]:
    """`edited` has each post's seq, id, new text and new annotations. Returns the events that now read differently."""
    changes = ", ".join(f"{name} = given.{name}" for name in ("text", *ANNOTATION_SCHEMA.names))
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
    with open_for_writing(path) as connection, transaction(connection):
        posts = find_authored(connection, author, source)
        if len(posts):
            remove_snapshot(path)
            erase(connection, posts)
    rewrite(path)
    return len(posts)
