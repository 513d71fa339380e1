"""Bluesky Jetstream frames, in both wire formats."""

from datetime import datetime
from typing import Annotated

from msgspec import Meta, Struct, convert

from localevents.records import Deletion, Edit, Post, from_micros, to_micros
from localevents.sources.formats.bluesky import POSTS, SOURCE, Record
from localevents.sources.formats.times import LATEST


class _Commit(Struct):
    operation: str = ""
    collection: str = ""
    rkey: str = ""
    record: object = None


class _Account(Struct):
    active: bool = True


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
        if self.did and self.account and not self.account.active:
            return [Deletion(SOURCE, author=self.did)]
        if commit.collection != POSTS:
            return []
        if not (self.did and commit.rkey and self.micros > 0):
            raise ValueError("a commit lacks its did, rkey or time")
        id = f"at://{self.did}/{POSTS}/{commit.rkey}"
        if commit.operation == "delete":
            return [Deletion(SOURCE, id)]
        post = convert(commit.record, Record).post(self.did, commit.rkey, from_micros(self.micros))
        if commit.operation == "update":
            return [Edit(SOURCE, id, post.text) if post else Deletion(SOURCE, id)]
        return [post] if commit.operation == "create" and post and post.text else []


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
