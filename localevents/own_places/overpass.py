"""Fetches an area's named streets and places from OpenStreetMap, in one request to an Overpass API server."""

import asyncio
import math
from collections.abc import Callable, Iterator
from http import HTTPStatus

import aiohttp
import msgspec
import pyarrow as pa
from yarl import URL

from localevents.geo.distance import METRES_PER_DEGREE
from localevents.own_places.assembly import assemble
from localevents.own_places.features import Feature
from localevents.own_places.osm_tags import NUMBERED_ROADS, Form, Points, features_of, named_things
from localevents.records import UserError
from localevents.settings import Area
from localevents.text.display import one_line
from localevents.version import VERSION

WIDEST_M = 50_000  # radius; the public servers ask that whole regions be taken from extracts
_QUERY_S = 300  # that the server may work; it admits a modest request sooner
_QUEUE_S = 30  # that it may hold a request first, and then some
_LARGEST_ANSWER = 1 << 30  # bytes: what the public servers allow one user in a day
_BUSY = (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.GATEWAY_TIMEOUT)  # no free slot, and too much load
_TRIES, _PAUSE_S, _LONGEST_PAUSE_S = 3, 30, 120
_WIDEST_OUTLINE_DEGREES = 0.5  # a sea or a national forest is no venue
_IMPORT_INSTEAD = (
    "download an .osm.pbf extract of your area, such as from https://extract.bbbike.org or "
    "https://download.geofabrik.de, and run: localevents gazetteer import FILE"
)


class _Point(msgspec.Struct, gc=False):
    lat: float
    lon: float


class _Bounds(msgspec.Struct, gc=False):
    minlat: float
    minlon: float
    maxlat: float
    maxlon: float


class _Element(msgspec.Struct, gc=False):
    type: str
    id: int
    tags: dict[str, str] = {}
    lat: float | None = None
    lon: float | None = None
    geometry: list[_Point | None] = []  # null outside the box
    bounds: _Bounds | None = None


class _Answer(msgspec.Struct):
    elements: list[_Element]
    remark: str = ""


class _Failure(Exception):
    """Says what the server did, to follow its name."""


def fetch_places(area: Area, server: str, progress: Callable[[str], None]) -> pa.Table:
    """The area's places as rows of additions. `progress` is told in a few words what is going on."""
    url = checked(area, server)
    try:
        answer = msgspec.json.decode(asyncio.run(_download(url, _query(area), progress)), type=_Answer)
        if "error" in answer.remark:  # with status 200, after whatever it had found by then
            raise _Failure(f"gave up: {one_line(answer.remark)[:200].rstrip('.')}")
        progress(f"reading {len(answer.elements):,} objects")
        if not (features := [feature for element in answer.elements for feature in _features(element)]):
            raise _Failure("knows no named place in this area")
    except _Failure as failure:
        cause = str(failure)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        cause = "sent something other than a whole Overpass answer. Its address usually ends in /api/interpreter"
    except TimeoutError:
        cause = "did not answer in time"
    except aiohttp.ClientError as error:
        cause = f"could not be reached, or broke off ({one_line(str(error))})"
    else:
        return assemble(features, f"{area.name or 'area'} (OpenStreetMap)")
    raise UserError(f"The map was not fetched: {url.host} {cause}. Try later or another server, or {_IMPORT_INSTEAD}")


def checked(area: Area, server: str) -> URL:
    """The server's address, if this area may be asked of it."""
    if area.radius_m > WIDEST_M:
        raise UserError(f"A map is fetched for a radius of at most {WIDEST_M // 1000} km. For more, {_IMPORT_INSTEAD}")
    try:
        url = URL(server)
    except ValueError:
        url = URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise UserError("Give the server's whole address, such as https://overpass.example/api/interpreter.")
    return url


def _query(area: Area) -> str:
    """The box is rounded outwards to about a kilometre, so that it does not give away the area's very centre."""
    height = area.radius_m / METRES_PER_DEGREE
    width = min(height / math.cos(math.radians(area.latitude)), 179)
    south, west = (math.floor(edge * 100) / 100 for edge in (area.latitude - height, area.longitude - width))
    north, east = (math.ceil(edge * 100) / 100 for edge in (area.latitude + height, area.longitude + width))
    west, east = ((edge + 180) % 360 - 180 for edge in (west, east))  # west is above east across the date line
    box = f"{max(south, -90):.2f},{west:.2f},{min(north, 90):.2f},{east:.2f}"
    roads = "|".join(NUMBERED_ROADS)
    return f"""[out:json][timeout:{_QUERY_S}];
(
  node["name"]({box});
  way["name"]({box});
  way["highway"~"^({roads})$"]["ref"]({box});
  way["bridge:name"]({box});
  way["tunnel:name"]({box});
);
out geom({box}) qt;
relation["name"]["type"~"^(multipolygon|boundary)$"]({box});
out tags bb qt;
"""


async def _download(url: URL, query: str, progress: Callable[[str], None]) -> bytearray:
    headers = {"User-Agent": f"localevents/{VERSION} (one map, on its user's request)"}
    timeout = aiohttp.ClientTimeout(sock_connect=_QUEUE_S, sock_read=_QUERY_S + _QUEUE_S)
    async with aiohttp.ClientSession(headers=headers, timeout=timeout, trust_env=True) as session:
        for tries_left in reversed(range(_TRIES)):
            progress(f"waiting for {url.host}, which can take minutes")
            # The user agreed to tell this server where they are, and no other.
            async with session.post(url, data={"data": query}, allow_redirects=False) as response:
                if response.status == HTTPStatus.OK:
                    return await _body(response, progress)
                if response.status not in _BUSY:
                    raise _Failure(f"answered with status {response.status}")
                asked = response.headers.get("Retry-After", "")
            pause_s = int(asked) if asked.isdecimal() else _PAUSE_S
            if not tries_left or pause_s > _LONGEST_PAUSE_S:
                break
            progress(f"the server is busy, so trying again in {pause_s} s")
            await asyncio.sleep(pause_s)
    raise _Failure(f"is too busy (status {response.status})")


async def _body(response: aiohttp.ClientResponse, progress: Callable[[str], None]) -> bytearray:
    body = bytearray()
    async for piece in response.content.iter_any():
        body += piece
        if len(body) > _LARGEST_ANSWER:
            raise _Failure("sent more than 1 GB")
        progress(f"downloading, {len(body) / 1e6:.1f} MB")
    return body


def _features(element: _Element) -> Iterator[Feature]:
    for form, points in _shapes(element):
        found = features_of(element.id, named_things(element.tags, form), form, points)
        yield from (feature for feature in found if isinstance(feature, Feature))


def _shapes(element: _Element) -> list[tuple[Form, Points]]:
    """A relation comes as its box alone, and is taken to touch the middle of each side."""
    if element.lat is not None and element.lon is not None:
        return [("point", [(element.lon, element.lat)])]
    if element.type == "way":
        points = [(point.lon, point.lat) for point in element.geometry if point]
        is_closed = len(points) > 3 and points[0] == points[-1]
        return [("ring", points), ("area", points)] if is_closed else [("line", points)]
    if (box := element.bounds) and box.maxlat - box.minlat < _WIDEST_OUTLINE_DEGREES > box.maxlon - box.minlon:
        x, y = (box.minlon + box.maxlon) / 2, (box.minlat + box.maxlat) / 2
        return [("area", [(x, box.minlat), (x, box.maxlat), (box.minlon, y), (box.maxlon, y)])]
    return []
