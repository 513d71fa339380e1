"""Posts from X (Twitter) as JSON: API v1.1, account archives, API v2 and twarc.

They carry no `source`, like any other file's, so that a post in two kinds of file is stored once.
"""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

import msgspec
from msgspec import Struct

from localevents.records import Deletion, Post
from localevents.sources.formats.checks import Item
from localevents.sources.formats.shapes import Position, box_position, outline_position

VENUE_M = 50.0
WIDEST_PLACE_M = 100_000  # a province or country says less than the text may
_NOTICES = {"limit", "delete", "scrub_geo", "disconnect", "warning", "status_withheld", "user_withheld", "info"}
_NOWHERE = Position()
_Where = tuple[float | None, float | None, float | None]  # a Position, but quicker to make


def x_post(
    id: str,
    time: Any,
    text: str,
    author: str | None,
    position: _Where = _NOWHERE,
    reply_to: str | None = None,
    repost_of: str | None = None,
    profile_location: str | None = None,
    quote_of: str | None = None,
) -> Post:
    """`time` may be as written: the checks read it."""
    return Post(
        id=id,
        time=time,
        text=unescape(text),
        author=author,
        lat=position[0],
        lon=position[1],
        precision_m=position[2],
        url=f"https://x.com/i/status/{id}" if id else None,
        reply_to=reply_to,
        repost_of=repost_of,
        profile_location=profile_location,
        quote_of=quote_of,
    )


def unescape(text: str) -> str:
    """X escapes these three only, so `&copy=1` in a link must stay."""
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&") if "&" in text else text


def place_position(box: Position) -> Position:
    precision_m = max(box.precision_m or 0, VENUE_M)
    return box._replace(precision_m=precision_m) if precision_m <= WIDEST_PLACE_M else _NOWHERE


def _uncut(repost: str, original: str | None) -> str:
    """A repost's own text stops at 140 characters."""
    return f"{repost.partition(': ')[0]}: {original}" if original and repost.endswith("…") else repost


def _lacks_plain_position(record: Any) -> bool:
    """With one, someone has reshaped the post, and its keys are read as columns."""
    geo = record.get("geo")
    return {*record, *(geo if isinstance(geo, dict) else ())}.isdisjoint(("lat", "latitude"))


class _Point(Struct, gc=False):
    coordinates: tuple[float, float] | None = None


class _Outline(Struct, gc=False):
    coordinates: list[tuple[tuple[float, float], ...]] | None = None


class _Place(Struct, gc=False):
    bounding_box: _Outline | None = None


class _User(Struct, gc=False):
    id_str: str | None = None
    id: str | int | None = None
    screen_name: str | None = None
    location: str | None = None


class _Status(Struct, gc=False):
    id_str: str | None = None
    id: str | int | float | None = None
    text: str | None = None
    full_text: str | None = None
    extended_tweet: "_Status | None" = None

    @property
    def exact_id(self) -> str:
        return self.id_str or ("" if isinstance(self.id, float | None) else str(self.id))

    @property
    def whole_text(self) -> str | None:
        return (self.extended_tweet and self.extended_tweet.full_text) or self.full_text or self.text


class _Delete(Struct, gc=False):
    status: _Status | None = None


class Version1(_Status, gc=False):
    """A line of a v1.1 capture, or an entry of an account archive."""

    created_at: str | None = None
    user: _User | None = None
    coordinates: _Point | None = None
    geo: _Point | None = None
    place: _Place | None = None
    in_reply_to_status_id_str: str | None = None
    quoted_status_id_str: str | None = None
    retweeted_status: _Status | None = None
    tweet: "Version1 | None" = None
    delete: _Delete | None = None

    @staticmethod
    def recognises(record: object) -> bool:
        match record:
            case {"tweet": {"created_at": _}}:
                return True
            case (
                {"created_at": _, "id_str": _}
                | {"created_at": _, "user": {"id_str": _} | {"screen_name": _}}
                | {"created_at": _, "coordinates": {"coordinates": _}}
            ):
                return _lacks_plain_position(record)
        return isinstance(record, dict) and len(record) == 1 and not _NOTICES.isdisjoint(record)

    def items(self, owner: str | None = None) -> list[Item]:
        """`owner` is the account whose archive this is."""
        text = self.whole_text
        if text is None:
            return self._wrapped(owner)
        user, original = self.user, self.retweeted_status
        post = x_post(
            self.exact_id,
            self.created_at,
            _uncut(text, original.whole_text) if original else text,
            (user.id_str or str(user.id or user.screen_name or "")) if user else owner,
            self._position(),
            self.in_reply_to_status_id_str,
            original.exact_id if original else None,
            user.location if user else None,
            self.quoted_status_id_str,
        )
        return [post]

    def _wrapped(self, owner: str | None) -> list[Item]:
        if self.tweet:
            return self.tweet.items(owner)
        if self.delete and self.delete.status and self.delete.status.exact_id:
            return [Deletion(None, self.delete.status.exact_id)]
        if self.created_at or self.exact_id:
            raise ValueError("text is missing")
        return []  # a notice from the stream

    def _position(self) -> _Where:
        if self.coordinates and (point := self.coordinates.coordinates) and any(point):
            return point[1], point[0], None
        if self.geo and (point := self.geo.coordinates) and any(point):
            return point[0], point[1], None
        if self.place and self.place.bounding_box and (rings := self.place.bounding_box.coordinates):
            return _ring_position(rings[0])
        return _NOWHERE


@lru_cache(maxsize=16_384)
def _ring_position(corners: tuple[tuple[float, float], ...]) -> Position:
    return place_position(outline_position(corners))


class _Box(Struct, gc=False):
    bbox: tuple[float, float, float, float] | None = None


class _Geo(Struct, gc=False):
    """A post's `geo`, a place in `includes`, or the two merged by twarc."""

    id: str | None = None
    place_id: str | None = None
    coordinates: _Point | None = None
    geo: _Box | None = None


class _Reference(Struct, gc=False):
    id: str = ""
    type: str = ""
    text: str | None = None


class _Includes(Struct, gc=False):
    users: list[_User] = []
    places: list[_Geo] = []
    tweets: list[_Reference] = []
    posts: list[_Reference] = []


class Version2(Struct, gc=False):
    """A v2 response with what it includes, or one post as twarc flattens it."""

    id: str | int = ""
    created_at: str | None = None
    text: str | None = None
    note_tweet: _Reference | None = None
    author_id: str | int = ""
    author: _User | None = None
    geo: _Geo | None = None
    referenced_tweets: list[_Reference] | None = None
    edit_history_tweet_ids: list[str] | None = None
    # X has renamed these three.
    note_post: _Reference | None = None
    referenced_posts: list[_Reference] | None = None
    edit_history_post_ids: list[str] | None = None
    data: "list[Version2] | Version2 | None" = None
    includes: _Includes | None = None
    meta: msgspec.Raw = msgspec.Raw()
    errors: msgspec.Raw = msgspec.Raw()

    @staticmethod
    def recognises(record: object) -> bool:
        match record:
            case {"data": [first, *_]} | {"data": first}:
                return isinstance(first, dict) and {"id", "text"} <= first.keys() and "time" not in first
            case {"id": _, "text": _, "created_at": _, **rest}:
                is_marked = not rest.keys().isdisjoint(("author_id", "edit_history_tweet_ids", "edit_history_post_ids"))
                return (is_marked or rest.keys() <= {"geo", "lang"}) and _lacks_plain_position(rest)
        return False

    def items(self) -> list[Item]:
        if self.data is None and self.text is None and (self.meta or self.errors):
            return []
        includes = self.includes or _Includes()
        users = {user.id: user for user in includes.users}
        places = {place.id: place for place in includes.places}
        originals = {tweet.id: tweet.text for tweet in (*includes.tweets, *includes.posts)}
        posts = self.data if isinstance(self.data, list) else [self.data or self]
        return [item for post in posts for item in post._own_items(users, places, originals)]

    def _own_items(
        self, users: Mapping[Any, _User], places: Mapping[Any, _Geo], originals: Mapping[str, str | None]
    ) -> Iterator[Item]:
        note = self.note_post or self.note_tweet
        text = (note and note.text) or self.text
        if text is None:
            raise ValueError("text is missing")
        references = {reference.type: reference for reference in self.referenced_posts or self.referenced_tweets or ()}
        parent, original = references.get("replied_to"), references.get("retweeted")
        user = self.author or users.get(self.author_id)
        yield x_post(
            str(self.id),
            self.created_at,
            _uncut(text, original.text or originals.get(original.id)) if original else text,
            str(self.author_id),
            self._position(places),
            parent.id if parent else None,
            original.id if original else None,
            user.location if user else None,
            references["quoted"].id if "quoted" in references else None,
        )
        # An edit is a new post that lists its versions, oldest first. It replaces those before it.
        versions = self.edit_history_post_ids or self.edit_history_tweet_ids or []
        if self.id in versions:
            yield from (Deletion(None, earlier) for earlier in versions[: versions.index(str(self.id))])

    def _position(self, places: Mapping[Any, _Geo]) -> Position:
        if not self.geo:
            return _NOWHERE
        if self.geo.coordinates and (point := self.geo.coordinates.coordinates) and any(point):
            return Position(point[1], point[0])
        box = places.get(self.geo.place_id, self.geo).geo
        return place_position(box_position(*box.bbox)) if box and box.bbox else _NOWHERE
