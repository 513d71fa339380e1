"""A small made-up map of Leeds, and model-written talk there that has no coordinates."""

from datetime import timedelta
from functools import cache

import shapely

from localevents.detect.engine import Engine
from localevents.geo.additions import with_additions
from localevents.own_places.assembly import assemble
from localevents.own_places.features import Feature
from localevents.records import Post
from localevents.settings import Area, DetectionSettings
from tests.detect.scenes import NOON, alone, gazetteer

AREA = Area(53.8, -1.55, 12_000, "Leeds")
BRIGADE = "did:plc:brigade"
HAREHILLS, ARMLEY, CORNER = (53.815, -1.515), (53.797, -1.595), (53.78, -1.55)

FIRE = [
    "huge fire in harehills, flames coming out of the roof",
    "a house is on fire in harehills, thick black smoke everywhere",
    "firefighters all over harehills, a whole terrace is burning",
]
SHOOTING = [
    "just heard gunshots in armley, everyone is running",
    "a man has been shot in armley, armed police everywhere",
    "shooting in armley right now, someone is on the ground",
]


@cache
def town_map():
    def point(position):
        return shapely.Point(position[::-1])

    lat, lon = CORNER
    features = [
        Feature(["Harehills"], "district", point(HAREHILLS)),
        Feature(["Armley"], "district", point(ARMLEY)),
        Feature(["Taco Bell"], "venue", point((53.801, -1.548))),
        Feature(["High Street"], "street", shapely.LineString([(-1.5, 53.85), (-1.497, 53.85)])),
        Feature(["Stocks Hill Bakery"], "venue", point((53.7845, -1.556))),
        Feature(["Wrenbury Depot"], "venue", point((53.7845, -1.5495))),
        Feature(["Gaunt Street"], "street", shapely.LineString([(lon - 0.02, lat), (lon, lat), (lon + 0.004, lat)])),
        Feature(["Tempest Road"], "street", shapely.LineString([(lon, lat - 0.01), (lon, lat), (lon, lat + 0.002)])),
    ]
    return with_additions(gazetteer(), assemble(features, "made up"))


def town_engine(**settings):
    return Engine(DetectionSettings(**{"area": AREA, "trusted_authors": (BRIGADE,)} | settings), town_map())


def said(texts, name="w", *, after=0, every=2, author=None, **fields):
    """A post from each of as many people, `every` so many minutes from so many `after` noon."""
    return [
        Post(
            id=f"{name}{n}",
            time=NOON + timedelta(minutes=after + n * every),
            text=text,
            author=author or f"{name}{n}",
            **fields,
        )
        for n, text in enumerate([texts] if isinstance(texts, str) else texts)
    ]


def heard(*scenes, **settings):
    return town_engine(**settings).feed(alone(*scenes))
