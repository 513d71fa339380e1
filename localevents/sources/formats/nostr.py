"""Nostr events, bare or in a relay's frames. Signatures are not checked: authorship rests on the relay's word."""

import re
from typing import Annotated

from msgspec import Meta, Struct, convert

from localevents.records import Deletion, Edit, Post, from_micros
from localevents.sources.formats.shapes import Position, box_position
from localevents.sources.formats.times import LATEST, SECOND

SOURCE = "nostr"
NOTE = 1
DELETION = 5

Key = Annotated[str, Meta(pattern=r"\A[0-9a-f]{64}\Z")]

_GEOHASH = re.compile(r"[0-9b-hjkmnp-z]{1,12}")


class Event(Struct):
    id: Key
    pubkey: Key
    created_at: Annotated[int, Meta(ge=0, lt=LATEST // SECOND)]
    kind: int
    tags: list[list[str]]
    content: str

    def items(self) -> list[Post | Edit | Deletion]:
        if self.kind == DELETION:
            # With the author named, nobody can delete another's note.
            return [Deletion(SOURCE, tag[1], self.pubkey) for tag in self._tagged("e")]
        if self.kind != NOTE or not self.content.strip():
            return []
        lat, lon, precision_m = self._position()
        post = Post(
            id=self.id,
            time=from_micros(self.created_at * SECOND),
            text=self.content,
            author=self.pubkey,
            lat=lat,
            lon=lon,
            precision_m=precision_m,
            url=f"https://njump.me/{self.id}",
            source=SOURCE,
            reply_to=self._parent(),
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
            return convert(event, Event)
        case [str(), *_]:
            return None
    return convert(frame, Event)
