"""Putting an event's title, category or position right, and merging two."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from localevents.geo.distance import metres
from localevents.geo.gazetteer import Place
from localevents.records import CATEGORIES, Event, UserError
from localevents.sinks.phrases import length
from localevents.store.corrections import Correction, Merger
from localevents.store.reader import Reader
from localevents.ui.actions.clerk import Clerk
from localevents.ui.data.ground import gazetteer
from localevents.ui.phrases import moment, quoted, shortened

MOST_OFFERED = 40
FARTHEST_M = 100_000  # a namesake beyond this is not where the event was

_NUMBER = r"([-+]?\d+(?:\.\d+)?)"
_POINT = re.compile(rf"{_NUMBER}[, ]+{_NUMBER}(?:[, ]+(\d+(?:\.\d+)?) ?(k?m)?)?")


@dataclass
class Correcting:
    clerk: Clerk
    event: Event
    others: Sequence[Event]
    map_centre: tuple[float, float]
    gazetteer: Path | None

    def start(self) -> None:
        options = {
            "Its title": self._title,
            "Its category": self._category,
            "Its position": self._position,
            "Merge it into another event": self._merge,
        }
        hint = f"{quoted(self.event.title)}. A correction outlives later revisions, and reaches the sinks."
        self.clerk.choose("Correct", hint, list(options.items()))

    def _title(self) -> None:
        def accept(title: str) -> None:
            if not title.strip():
                raise UserError("Type a title, or press Esc.")
            self._save(Correction(title=title))

        self.clerk.ask("Title", "What happened, and where.", accept, shortened(self.event.title, 200))

    def _category(self) -> None:
        options = [(name, partial(self._save, Correction(category=name))) for name in CATEGORIES]
        self.clerk.choose("Category", f"It is now {self.event.category}.", options)

    def _position(self) -> None:
        def accept(typed: str) -> None:
            if point := _POINT.fullmatch(typed.strip()):
                self._save(_pinned(point))
            else:
                self.clerk.read(lambda _: self._places(typed), self._offer)

        hint = "A street, venue or district; or latitude, longitude and, if you like, a radius such as 300 m. "
        self.clerk.ask(
            "Position", hint + "These are the map's centre.", accept, "{:.5f}, {:.5f}".format(*self.map_centre)
        )

    def _places(self, name: str) -> list[Place]:
        bearers = {found.place for found in gazetteer(self.gazetteer).lookup(name)}
        if near := sorted((place for place in bearers if self._distance(place) <= FARTHEST_M), key=self._distance):
            return near[:MOST_OFFERED]
        raise UserError(f"No place nearby is called {quoted(name)}. Give its latitude and longitude.")

    def _offer(self, places: list[Place]) -> None:
        options = []
        for place in places:
            there = Correction(
                latitude=place.latitude, longitude=place.longitude, radius_m=place.radius_m, place=place.name
            )
            label = f"{place.name}, a {place.kind} {length(self._distance(place))} away"
            options.append((label, partial(self._save, there)))
        self.clerk.choose("Position", "Distances are from where the event is now.", options)

    def _merge(self) -> None:
        def merge(into: Event) -> None:
            merger = Merger(into.id, self.clerk.name)
            self.clerk.write(lambda reader: reader.merge(self.event.id, merger), f"Merged into {quoted(into.title)}.")

        others = [it for it in self.others if it.id != self.event.id and it.detected_at]
        others = [it for it in others if it.status in ("active", "ended")]
        others.sort(key=lambda it: (it.status != self.event.status, self._distance(it)))
        options = [
            (f"{moment(it.started_at)}, {length(self._distance(it))} away: {it.title}", partial(merge, it))
            for it in others[:MOST_OFFERED]
        ]
        if options:
            self.clerk.choose("Merge into", f"{quoted(self.event.title)} becomes part of it. This is final.", options)
        else:
            self.clerk.say("There is no other event to merge it into.")

    def _distance(self, other: Place | Event) -> float:
        return metres(self.event.latitude, self.event.longitude, other.latitude, other.longitude)

    def _save(self, correction: Correction) -> None:
        def write(reader: Reader) -> None:
            place = correction.place
            if correction.circle and not place:
                place = gazetteer(self.gazetteer).describe(*correction.circle)
            reader.correct(self.event.id, replace(correction, place=place, name=self.clerk.name))

        self.clerk.write(write, "Corrected.")


def _pinned(point: re.Match[str]) -> Correction:
    latitude, longitude = float(point[1]), float(point[2])
    if abs(latitude) > 90 or abs(longitude) > 180:
        raise UserError("Give the latitude (-90 to 90) first, and then the longitude (-180 to 180).")
    radius_m = float(point[3] or 0) * (1000 if point[4] == "km" else 1)
    return Correction(latitude=latitude, longitude=longitude, radius_m=radius_m or None)
