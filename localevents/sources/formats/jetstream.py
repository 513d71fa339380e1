"""Bluesky Jetstream frames, in both wire formats."""

from contextlib import suppress
from datetime import datetime, timedelta
from typing import Annotated

from msgspec import Meta, Struct, convert, field

from localevents.records import Deletion, Edit, Post, from_micros, to_micros
from localevents.sources.formats.times import LATEST

SOURCE = "bluesky"
POSTS = "app.bsky.feed.post"
WITHDRAWN = ("takendown", "suspended", "deleted", "deactivated")
BACKDATED = timedelta(minutes=10)


class _Reference(Struct):
    uri: str | None = None


class _Reply(Struct):
    parent: _Reference = field(default_factory=_Reference)


class _Record(Struct, rename="camel"):
    text: str = ""
    created_at: object = None
    reply: _Reply | None = None
    tags: list[str] | None = None


class _Commit(Struct):
    operation: str = ""
    collection: str = ""
    rkey: str = ""
    record: object = None


class _Account(Struct):
    active: bool = True
    status: str | None = None


class Frame(_Commit):
    """Version 1 nests a commit's fields and gives `time_us`; version 2 has them beside `time`."""

    did: str = ""
    time_us: Annotated[int, Meta(ge=0, lt=LATEST)] = 0
    time: Annotated[datetime, Meta(tz=True)] | None = None
    commit: _Commit | None = None
    account: _Account | None = None
    name: str = ""  # of a notice
    error: str = ""

    @property
    def micros(self) -> int:
        """When the server saw it, or 0."""
        return min(to_micros(self.time), LATEST) if self.time else self.time_us

    def items(self) -> list[Post | Edit | Deletion]:
        commit = self.commit or self
        if self.did and self.account and not self.account.active and self.account.status in WITHDRAWN:
            return [Deletion(SOURCE, author=self.did)]
        if commit.collection != POSTS:
            return []
        if not (self.did and commit.rkey and self.micros > 0):
            raise ValueError("a commit lacks its did, rkey or time")
        id = f"at://{self.did}/{POSTS}/{commit.rkey}"
        if commit.operation == "delete":
            return [Deletion(SOURCE, id)]
        record = convert(commit.record, _Record)
        text = " ".join([record.text, *(f"#{tag}" for tag in record.tags or ())]).strip()
        if commit.operation == "update":
            return [Edit(SOURCE, id, text)]
        if commit.operation != "create" or not text:
            return []
        post = Post(
            id=id,
            time=_time(record.created_at, from_micros(self.micros)),
            text=text,
            author=self.did,
            url=f"https://bsky.app/profile/{self.did}/post/{commit.rkey}",
            source=SOURCE,
            reply_to=record.reply.parent.uri if record.reply else None,
        )
        return [post]


def recognises(frame: object) -> bool:
    match frame:
        case {"did": _, "time_us": _} | {"$type": "message", "payload": _} | {"$type": "error"}:
            return True
    return False


def read(frame: object) -> list[Post | Edit | Deletion]:
    """Raises ValueError for a malformed frame."""
    return unwrap(frame).items()


def unwrap(frame: object) -> Frame:
    return convert(frame.get("payload", frame) if isinstance(frame, dict) else frame, Frame)


def _time(claimed: object, seen: datetime) -> datetime:
    """The server's time, as clients' clocks are often wrong. An import keeps its old date, and so makes no burst."""
    with suppress(ValueError, TypeError):
        if isinstance(claimed, str) and (written := datetime.fromisoformat(claimed)) < seen - BACKDATED:
            return written
    return seen
