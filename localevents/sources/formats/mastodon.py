"""Mastodon statuses: bare as on a timeline's page, or in the events of a stream."""

from datetime import datetime
from typing import Annotated
from urllib.parse import urlsplit

from msgspec import Meta, Struct, convert

from localevents.records import Deletion, Edit, Post
from localevents.sources.formats.frames import decode
from localevents.sources.formats.htmltext import html_text

SOURCE = "mastodon"
OPEN_TO_ALL = ("public", "unlisted")


class Identified(Struct):
    id: Annotated[str, Meta(min_length=1, max_length=128)]


class _Account(Struct):
    acct: str
    url: str | None = None

    @property
    def address(self) -> str:
        """`user@server`. A server leaves its own name out."""
        host = None if "@" in self.acct else urlsplit(self.url or "").hostname
        return f"{self.acct}@{host}" if host else self.acct


class _Shown(Identified, kw_only=True):
    content: str | None = None
    spoiler_text: str | None = None

    @property
    def text(self) -> str:
        return f"{self.spoiler_text or ''}\n{html_text(self.content or '')}".strip()


class _Status(_Shown, kw_only=True):
    created_at: Annotated[datetime, Meta(tz=True)]
    account: _Account
    visibility: str = "public"
    uri: str | None = None
    url: str | None = None
    in_reply_to_id: str | None = None
    reblog: _Shown | None = None


def recognises(frame: object) -> bool:
    match frame:
        case {"stream": _, "event": _} | {"event": _, "payload": _} | {"account": _, "content": _, "created_at": _}:
            return True
    return False


def read(frame: object, source: str = SOURCE) -> list[Post | Edit | Deletion]:
    """A WebSocket frame or a bare status. Raises ValueError if it is malformed."""
    match frame:
        case {"event": str(event), "payload": str() | int() as data}:
            return read_event(event, str(data), source)
        case {"event": "update" | "status.update" | "delete"}:
            raise ValueError("the event has no payload")
        case {"event": _} | {"error": _}:
            return []
    return _posts(convert(frame, _Status), source)


def read_event(event: str, data: str, source: str = SOURCE) -> list[Post | Edit | Deletion]:
    """One event of a stream, by its name and its data."""
    if event == "update":
        return _posts(convert(decode(data), _Status), source)
    if event == "status.update":
        status = convert(decode(data), _Status)
        return [Edit(source, status.id, (status.reblog or status).text)] if status.visibility in OPEN_TO_ALL else []
    return [Deletion(source, data.strip())] if event == "delete" and data.strip() else []


def _posts(status: _Status, source: str) -> list[Post | Edit | Deletion]:
    text = (status.reblog or status).text  # a boost has none of its own
    if not text or status.visibility not in OPEN_TO_ALL:
        return []
    post = Post(
        id=status.id,
        time=status.created_at,
        text=text,
        author=status.account.address,
        url=status.url or status.uri,
        source=source,
        reply_to=status.in_reply_to_id,
        repost_of=status.reblog.id if status.reblog else None,
    )
    return [post]
