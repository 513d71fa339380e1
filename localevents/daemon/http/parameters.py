"""The query strings of the GET endpoints. A parameter that is unknown or wrong is refused, not ignored."""

import re
from datetime import UTC, datetime
from typing import Annotated, Literal, TypeVar

import msgspec
from aiohttp import web
from msgspec import Meta, Struct

from localevents.daemon.http.messages import Refusal
from localevents.records import Category
from localevents.settings import Area
from localevents.store.queries import Filter

Count = Annotated[int, Meta(ge=0, le=1 << 60)]
LISTS = ("category", "status")

T = TypeVar("T")


class Selection(Struct, kw_only=True, forbid_unknown_fields=True):
    near: str | None = None  # latitude,longitude,radius_m
    category: tuple[Category, ...] = ()
    min_score: Annotated[float, Meta(ge=0, le=1)] | None = None

    def filter(self) -> Filter:
        return Filter(
            area=_circle(self.near) if self.near else None, categories=self.category, min_score=self.min_score
        )


class StreamParameters(Selection, kw_only=True):
    after: Count | None = None
    alerts: bool = False


class Listing(Selection, kw_only=True):
    since: str | None = None
    until: str | None = None
    status: tuple[Literal["active", "ended", "merged", "retracted"], ...] = ()
    without_dismissed: bool = False
    offset: Count = 0
    format: Literal["json", "geojson"] = "json"

    def filter(self) -> Filter:
        period = {"since": _instant("since", self.since), "until": _instant("until", self.until)}
        return msgspec.structs.replace(
            Selection.filter(self), statuses=self.status, without_dismissed=self.without_dismissed, **period
        )


class EventListing(Listing, kw_only=True):
    limit: Annotated[int, Meta(ge=1, le=1 << 60)] | None = None
    with_posts: bool = False


class PostListing(Listing, kw_only=True):
    limit: Annotated[int, Meta(ge=1, le=10_000)] = 1000


class OneEvent(Struct, forbid_unknown_fields=True):
    with_posts: bool = False


def read_parameters(request: web.Request, kind: type[T], **overrides: str) -> T:
    query = request.query
    given = {name: ",".join(query.getall(name)).split(",") if name in LISTS else query[name] for name in query}
    try:
        return msgspec.convert(given | overrides, kind, strict=False)
    except msgspec.ValidationError as error:
        known = ", ".join(field.name for field in msgspec.structs.fields(kind))  # type: ignore[arg-type]
        raise Refusal(400, f"{str(error).replace('$.', '')}. The parameters here are {known}.") from None


def _instant(name: str, text: str | None) -> datetime | None:
    if text is None:
        return None
    try:
        # An unescaped + in a query string arrives as a space.
        time = datetime.fromisoformat(re.sub(r"(:\d\d(?:\.\d+)?) (\d\d:?\d\d)$", r"\1+\2", text))
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise Refusal(400, f"`{name}` should be a date or a time, such as 2015-03-27T08:00:00Z.") from None


def _circle(text: str) -> Area:
    try:
        numbers = dict(zip(("latitude", "longitude", "radius_m"), text.split(","), strict=True))
        return msgspec.convert(numbers, Area, strict=False)
    except ValueError:
        raise Refusal(400, "`near` should be latitude,longitude,metres, such as 53.8,-1.55,5000.") from None
