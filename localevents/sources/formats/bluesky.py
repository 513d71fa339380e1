"""Bluesky posts: the record that an author writes, and the views of it in a saved feed, search or thread."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Annotated, Any
from urllib.parse import quote

from msgspec import Meta, Struct, convert, field

from localevents.records import Post
from localevents.sources.formats.htmltext import whole_text

SOURCE = "bluesky"
POSTS = "app.bsky.feed.post"
BACKDATED = timedelta(minutes=10)
# The author does not want to be shown to people who are not logged in, or a moderator has hidden the post.
OPTED_OUT = frozenset(["!no-unauthenticated", "!hide", "!takedown"])
WARNINGS = frozenset(["!warn", "porn", "sexual", "nudity", "graphic-media", "gore"])

# The app attaches a reaction GIF as a link card. Its description tells of a film, and not of what the author sees.
_GIF_HOSTS = ("https://media.tenor.com/", "https://static.klipy.com/")


class _Reference(Struct):
    uri: str = ""
    record: "_Reference | None" = None  # a quote beside pictures is one level deeper


class _Reply(Struct):
    parent: _Reference = field(default_factory=_Reference)


class _Blob(Struct):
    ref: dict[str, str] = {}
    cid: str = ""  # in old records

    @property
    def key(self) -> str:
        return quote(self.ref.get("$link", self.cid), safe="")


class _Card(Struct):
    uri: str = ""
    title: str = ""
    description: str = ""


class _Embed(Struct):
    """Any kind of embed, or one picture in it."""

    alt: str | None = None
    image: _Blob | None = None
    video: _Blob | None = None
    external: _Card | None = None
    record: _Reference | None = None
    images: "list[_Embed]" = []
    items: "list[_Embed]" = []
    media: "_Embed | list[_Embed] | None" = None

    def parts(self) -> "Iterator[_Embed]":
        yield self
        for inner in (*self.images, *self.items, *(self.media if isinstance(self.media, list) else [self.media])):
            yield from inner.parts() if inner else ()

    def picture(self, did: str) -> str | None:
        if self.image and self.image.key:
            return f"https://cdn.bsky.app/img/feed_thumbnail/plain/{did}/{self.image.key}@jpeg"
        if self.video and self.video.key:
            return f"https://video.bsky.app/watch/{quote(did, safe='')}/{self.video.key}/thumbnail.jpg"
        return None


class _Span(Struct, rename="camel"):
    byte_start: int
    byte_end: int


class _Feature(Struct):
    uri: str = ""
    did: str = ""


class _Facet(Struct):
    index: _Span
    features: list[_Feature]


class _Label(Struct):
    val: str
    neg: bool = False


class _SelfLabels(Struct):
    values: list[_Label] = []


class Record(Struct, rename="camel"):
    """Anyone's app may write one, so a malformed embed or facet costs only itself."""

    text: str = ""
    created_at: object = None
    reply: _Reply | None = None
    tags: list[str] | None = None
    labels: _SelfLabels | None = None
    embed: object = None
    facets: object = None

    def post(self, did: str, rkey: str, seen: datetime, labels: frozenset[str] = frozenset()) -> Post | None:
        """None if its labels forbid showing it. The text may be empty."""
        if self.labels:
            labels |= {label.val for label in self.labels.values}
        if not labels.isdisjoint(OPTED_OUT):
            return None
        words, link = _with_facets(self.text, _or_none(self.facets, list[_Facet]) or [])
        post = Post(
            id=f"at://{did}/{POSTS}/{rkey}",
            time=_time(self.created_at, seen),
            text=" ".join([words, *(f"#{tag}" for tag in self.tags or ())]).strip(),
            author=did,
            url=f"https://bsky.app/profile/{did}/post/{rkey}",
            source=SOURCE,
            reply_to=self.reply.parent.uri or None if self.reply else None,
            link=link,
            bot="bot" in labels or None,
            sensitive=not labels.isdisjoint(WARNINGS) or None,
        )
        if embed := _or_none(self.embed, _Embed):
            _attach(post, embed, did)
        return post


def _attach(post: Post, embed: _Embed, did: str) -> None:
    captions = []
    for part in embed.parts():
        captions.append(part.alt)
        post.picture = post.picture or part.picture(did)
        if (card := part.external) and not card.uri.startswith(_GIF_HOSTS):
            captions += [card.title, card.description]
            post.link = card.uri or post.link
    post.text = whole_text(post.text, *captions)
    if embed.record and f"/{POSTS}/" in (quoted := (embed.record.record or embed.record).uri):
        post.quote_of = quoted


def _with_facets(text: str, facets: list[_Facet]) -> tuple[str, str | None]:
    """The text with each link in full and an @ before each mention, and its first link.

    The app shows a link without its scheme and cut short, so that it reads as words.
    """
    if not facets:
        return text, None
    data, done, pieces, link = text.encode(), 0, [], None
    for facet in sorted(facets, key=lambda facet: facet.index.byte_start):
        start, end = facet.index.byte_start, facet.index.byte_end
        if not (done <= start < end <= len(data) and facet.features):
            continue
        feature, shown = facet.features[0], data[start:end]
        is_name = b"." in shown and b" " not in shown
        if feature.uri.startswith(("https://", "http://")):
            link = link or feature.uri
            shown = (b"" if is_name else shown + b" ") + feature.uri.encode() + b" " * bool(data[end : end + 1].strip())
        elif feature.did and is_name and b"@" not in data[max(0, start - 1) : end]:
            shown = b"@" + shown
        pieces += [data[done:start], shown]
        done = end
    try:
        return b"".join([*pieces, data[done:]]).decode(), link
    except UnicodeError:  # an app has counted characters for bytes
        return text, link


def _or_none(value: object, kind: Any) -> Any:
    try:
        return convert(value, kind) if value else None
    except (ValueError, RecursionError):
        return None


def _time(claimed: object, seen: datetime) -> datetime:
    """The server's time, as clients' clocks are often wrong. An import keeps its old date, and so makes no burst."""
    with suppress(ValueError, TypeError, OverflowError):
        if isinstance(claimed, str) and (written := datetime.fromisoformat(claimed)) < seen - BACKDATED:
            return written
    return seen


class _Author(Struct):
    handle: str | None = None
    labels: list[_Label] | None = None


class _View(Struct, rename="camel"):
    uri: str
    author: _Author = field(default_factory=_Author)
    indexed_at: Annotated[datetime, Meta(tz=True)] | None = None
    record: Record | None = None
    value: Record | None = None  # its name in a quote, and in a listing of an account's records
    labels: list[_Label] | None = None


def recognises(view: object) -> bool:
    match view:
        case {"uri": str(uri), "record": _} | {"uri": str(uri), "value": _}:
            return uri.startswith("at://")
        case {"post": dict(inner)} | {"thread": {"post": dict(inner)}} | {"data": {"uri": _} as inner}:
            return "uri" in inner and recognises(inner)
    return False


def read(view: object) -> list[Post]:
    """A post as the API shows it, with the posts that come with it: those it quotes, answers or is answered by."""
    posts = []
    waiting: list[Any] = [view]
    while waiting:
        match waiting.pop():
            case dict(shown) if "uri" in shown and ("value" in shown or "record" in shown):
                if f"/{POSTS}/" in str(shown["uri"]):
                    posts.append(_viewed(convert(_in_camel_case(shown) if "indexed_at" in shown else shown, _View)))
                waiting.append(shown.get("embed"))
            case dict(around):
                waiting += map(around.get, ("post", "reply", "parent", "root", "thread", "replies", "record", "data"))
            case list(several):
                waiting += several
    return [post for post in posts if post and post.text]


def _in_camel_case(value: Any, depth: int = 10) -> Any:
    """The Python SDK saves its own spelling of the keys."""
    if depth and isinstance(value, dict):
        keys = ("$link" if key == "link" else re.sub("_(.)", lambda at: at[1].upper(), key) for key in value)
        return dict(zip(keys, _in_camel_case(list(value.values()), depth), strict=True))
    return [_in_camel_case(each, depth - 1) for each in value] if depth and isinstance(value, list) else value


def _viewed(view: _View) -> Post | None:
    """Its time is the earlier of the author's and the server's, as in Bluesky's own lists."""
    labels = frozenset(label.val for label in (*(view.labels or ()), *(view.author.labels or ())) if not label.neg)
    record = view.record or view.value or Record()
    written = _or_none(record.created_at, Annotated[datetime, Meta(tz=True)])
    if not (written or view.indexed_at):
        raise ValueError("time is missing")
    did, _, rkey = view.uri.removeprefix("at://").partition(f"/{POSTS}/")
    if post := record.post(did, rkey, min(filter(None, (written, view.indexed_at))), labels):
        post.author_name = view.author.handle if view.author.handle != "handle.invalid" else None
    return post
