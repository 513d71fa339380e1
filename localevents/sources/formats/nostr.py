"""Nostr events, bare or in a relay's frames. Each is checked against its id and its author's signature."""

import re
from contextlib import suppress
from typing import Annotated

from msgspec import Meta, Struct, convert, json

from localevents.extras import NOSTR
from localevents.records import Deletion, Edit, Post, from_micros
from localevents.sources.formats.htmltext import whole_text
from localevents.sources.formats.shapes import Position, box_position
from localevents.sources.formats.times import LATEST, SECOND

SOURCE = "nostr"
NOTE = 1
DELETION = 5
VANISH = 62

Key = Annotated[str, Meta(pattern=r"\A[0-9a-f]{64}\Z")]

_GEOHASH = re.compile(r"[0-9b-hjkmnp-z]{1,12}")
_PICTURE = re.compile(r"https?://\S{1,1000}\.(?:jpe?g|png|webp|avif)(?:\?\S*)?(?!\S)", re.IGNORECASE)
_SECONDS = re.compile(r"[0-9]{1,11}")


class Event(Struct):
    id: Key
    pubkey: Key
    created_at: Annotated[int, Meta(ge=0, lt=LATEST // SECOND)]
    kind: int
    tags: list[list[str]]
    content: str
    sig: str

    def items(self) -> list[Post | Edit | Deletion]:
        if self.kind == DELETION:
            # With the author named, nobody can delete another's note.
            return [Deletion(SOURCE, tag[1], self.pubkey) for tag in self._tagged("e")]
        if self.kind == VANISH:
            return [Deletion(SOURCE, author=self.pubkey)]
        # An attachment is a tag of "name value" entries.
        attachments = [dict(entry.partition(" ")[::2] for entry in tag[1:]) for tag in self._tagged("imeta")]
        text = whole_text(self.content, *(each.get("alt") for each in attachments))
        if self.kind != NOTE or not text:
            return []
        pictures = [each.get("url") for each in attachments if each.get("m", "").startswith("image/")]
        expiries = [int(tag[1]) for tag in self._tagged("expiration") if _SECONDS.fullmatch(tag[1])]
        lat, lon, precision_m = self._position()
        post = Post(
            id=self.id,
            time=from_micros(self.created_at * SECOND),
            text=text,
            author=self.pubkey,
            lat=lat,
            lon=lon,
            precision_m=precision_m,
            url=f"https://njump.me/{self.id}",
            source=SOURCE,
            reply_to=self._parent(),
            quote_of=next((tag[1] for tag in self._tagged("q")), None),
            picture=next(filter(None, pictures or _PICTURE.findall(self.content)), None),
            sensitive=any(tag[:1] == ["content-warning"] for tag in self.tags) or None,
            expires_at=from_micros(min(expiries) * SECOND) if expiries else None,
        )
        return [post]

    def _tagged(self, name: str) -> list[list[str]]:
        return [tag for tag in self.tags if len(tag) > 1 and tag[0] == name and tag[1]]

    def _position(self) -> Position:
        """Authors repeat the geohash at several lengths, since relays match it only whole."""
        cells = [tag[1].lower() for tag in self._tagged("g") if _GEOHASH.fullmatch(tag[1].lower())]
        if not cells:
            return Position()
        import pygeohash

        box = pygeohash.get_bounding_box(max(cells, key=len))
        return box_position(box.min_lon, box.min_lat, box.max_lon, box.max_lat)

    def _parent(self) -> str | None:
        """By its marker, or in notes from before markers, the last event named."""
        marked = {tag[3] if len(tag) > 3 else "": tag[1] for tag in self._tagged("e")}
        return marked.get("reply") or marked.get("root") or marked.get("")


def recognises(frame: object) -> bool:
    match frame:
        case ["EVENT" | "EOSE" | "NOTICE" | "CLOSED" | "OK" | "AUTH", *_] | {"pubkey": _, "kind": _, "content": _}:
            return True
    return False


def read(frame: object) -> list[Post | Edit | Deletion]:
    """Raises ValueError for a malformed frame."""
    event = unwrap(frame)
    return event.items() if event else []


def unwrap(frame: object) -> Event | None:
    match frame:
        case ["EVENT", *_, event]:
            return _signed(convert(event, Event))
        case [str(), *_]:
            return None
    return _signed(convert(frame, Event))


def _signed(event: Event) -> Event:
    """A relay can send anything under anyone's key, even a deletion."""
    NOSTR.require()
    import nostr_sdk

    with suppress(nostr_sdk.NostrSdkError):
        if nostr_sdk.Event.from_json(json.encode(event).decode()).verify():
            return event
    raise ValueError("the event's id or signature is wrong")
