"""Mastodon statuses: bare as on a timeline's page, or in the events of a stream."""

import re
from datetime import datetime
from typing import Annotated
from urllib.parse import urlsplit

from msgspec import Meta, Struct, convert

from localevents.records import Deletion, Edit, Post
from localevents.sources.formats.frames import decode
from localevents.sources.formats.htmltext import html_text, whole_text

SOURCE = "mastodon"

# A quote's link, for apps that cannot show quotes.
_QUOTE_LINK = re.compile(r'<p class="quote-inline">.{0,2000}?</p>')


class Identified(Struct):
    id: Annotated[str, Meta(min_length=1, max_length=128)]


class _Account(Struct):
    acct: str
    url: str | None = None
    bot: bool | None = None
    indexable: bool | None = None
    noindex: bool | None = None

    @property
    def address(self) -> str:
        """`user@server`. A server leaves its own name out."""
        host = None if "@" in self.acct else urlsplit(self.url or "").hostname
        return f"{self.acct}@{host}" if host else self.acct


class _Attachment(Struct):
    type: str | None = None
    url: str | None = None
    preview_url: str | None = None
    description: str | None = None


class _Card(Struct):
    url: str | None = None
    title: str | None = None
    description: str | None = None


class _Quote(Struct):
    state: str = "accepted"
    quoted_status: "_Status | None" = None
    quoted_status_id: str | None = None


class _Status(Identified, kw_only=True):
    created_at: Annotated[datetime, Meta(tz=True)]
    account: _Account
    content: str | None = None
    spoiler_text: str | None = None
    sensitive: bool | None = None
    visibility: str = "public"
    uri: str | None = None
    url: str | None = None
    in_reply_to_id: str | None = None
    media_attachments: list[_Attachment] | None = None
    card: _Card | None = None
    quote: _Quote | None = None
    reblog: "_Status | None" = None

    @property
    def is_open(self) -> bool:
        """Whether its author lets it be listed and searched, and so does the author of what it boosts."""
        allowed = self.visibility == "public" and self.account.indexable is not False and not self.account.noindex
        return allowed and (not self.reblog or self.reblog.is_open)

    @property
    def text(self) -> str:
        card, content = self.card or _Card(), self.content or ""
        words = html_text(_QUOTE_LINK.sub("", content) if self.quote else content)
        alts = (attachment.description for attachment in self.media_attachments or ())
        return whole_text(self.spoiler_text, words, *alts, card.title, card.description)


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
        return [Edit(source, status.id, (status.reblog or status).text)] if status.is_open else []
    return [Deletion(source, data.strip())] if event == "delete" and data.strip() else []


def _posts(status: _Status, source: str) -> list[Post | Edit | Deletion]:
    """A quoted status comes first as a post of its own, so that its words stay its author's and can be deleted."""
    shown = status.reblog or status  # a boost has no content of its own
    if not status.is_open or not (text := shown.text):
        return []
    quote = shown.quote if shown.quote and shown.quote.state == "accepted" else _Quote()
    pictures = (each.preview_url or each.url for each in shown.media_attachments or () if each.type != "audio")
    post = Post(
        id=status.id,
        time=status.created_at,
        text=text,
        author=status.account.address,
        url=status.url or status.uri,
        source=source,
        reply_to=status.in_reply_to_id,
        repost_of=status.reblog.id if status.reblog else None,
        quote_of=quote.quoted_status.id if quote.quoted_status else quote.quoted_status_id,
        link=shown.card.url if shown.card else None,
        picture=next(filter(None, pictures), None),
        bot=status.account.bot or None,
        sensitive=bool(shown.sensitive or shown.spoiler_text) or None,
    )
    return [*(_posts(quote.quoted_status, source) if quote.quoted_status else ()), post]
