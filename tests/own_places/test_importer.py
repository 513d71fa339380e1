import gzip
import json
import zipfile

import osmium
import pytest
from hypothesis import given
from hypothesis import strategies as st

from localevents.geo.additions import with_additions
from localevents.geo.gazetteer import Gazetteer
from localevents.own_places.file import read_additions, write_additions
from localevents.own_places.importer import import_places
from localevents.records import UserError
from tests.geo.tagging import is_at, last

CSV = "name,lat,lon\nCopper Kettle Hall,39.29,-76.61\nCafé Ündine,39.3,-76.6\n"
GEONAMES = (
    "7\tCopper Kettle Hall\tCopper Kettle Hall\tKupferhalle\t39.29\t-76.61\tS\tBLDG\tUS" + "\t" * 6 + "0\t\t\t\t\n"
)
POINT = {
    "type": "Feature",
    "properties": {"NAME": "Hall"},
    "geometry": {"type": "Point", "coordinates": [-76.61, 39.29]},
}
GEOJSON = json.dumps({"type": "FeatureCollection", "features": [POINT]})
CROSSING = (39.2865, -76.6135)


def imported(folder, content, name="places", **options):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return import_places(folder / name, **options)


def points(result):
    return [(row["name"], row["latitude"], row["longitude"]) for row in result.additions.to_pylist()]


@pytest.fixture(scope="module")
def extract(tmp_path_factory):
    """Pratt Street runs west to east in two halves. Light Street crosses it where they meet; Quay Lane does not."""
    path = tmp_path_factory.mktemp("osm") / "town.osm.pbf"
    nodes = [
        (-76.625, 39.2865),
        CROSSING[::-1],
        (-76.6, 39.2865),
        (-76.6135, 39.28),
        (-76.6135, 39.29),
        (-76.62, 39.28),
    ]
    ways = {"West Pratt Street": [1, 2], "East Pratt Street": [2, 3], "Light Street": [4, 2, 5], "Quay Lane": [4, 6]}
    with osmium.SimpleWriter(path) as writer:
        for number, location in enumerate(nodes, 1):
            writer.add_node(osmium.osm.mutable.Node(id=number, location=location))
        for number, tags in enumerate(
            [{"name": "Tin Yard", "railway": "station"}, {"name": "France", "amenity": "cafe"}]
        ):
            writer.add_node(osmium.osm.mutable.Node(id=10 + number, location=(-76.62 + number / 50, 39.283), tags=tags))
        for number, name in enumerate(["Copper Kettle Hall", "Tanners Corner"]):
            stop = {"name": name, "highway": "bus_stop"}
            writer.add_node(osmium.osm.mutable.Node(id=20 + number, location=(-76.61, 39.284), tags=stop))
        for number, (name, members) in enumerate(ways.items(), 1):
            writer.add_way(osmium.osm.mutable.Way(id=number, nodes=members, tags={"name": name, "highway": "primary"}))
        hall = {"name": "Copper Kettle Hall", "building": "yes"}
        writer.add_way(osmium.osm.mutable.Way(id=9, nodes=[2, 4, 6, 2], tags=hall))
        for number, (members, tags) in enumerate(
            [
                ([1, 5], {"highway": "motorway", "ref": "I 895;7", "bridge:name": "Heron Viaduct"}),
                ([6, 3], {"name": "Otter Run", "waterway": "river"}),
                ([1, 5, 3, 4, 1], {"name": "Ropewalk", "boundary": "administrative", "admin_level": "10"}),
            ],
            10,
        ):
            writer.add_way(osmium.osm.mutable.Way(id=number, nodes=members, tags=tags))
    return path


@pytest.fixture(scope="module")
def town(extract):
    return with_additions(Gazetteer.shipped(), import_places(extract).additions)


@pytest.mark.parametrize(
    "crossing",
    [
        "Pratt and Light",
        "light & pratt",
        "E Pratt St at Light Street",
        "Pratt &amp; Light St",
        "Pratt/Light",
        "Pratt esquina con Light",
    ],
)
def test_a_crossing_resolves_however_it_is_written(town, crossing):
    result = last(f"Crash at {crossing} just now", gazetteer=town)
    assert [place.text for place in result.places] == [crossing]
    assert is_at(result, CROSSING, 10)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Fire on Pratt Street", "Pratt Street"),
        ("fire on w pratt st", "West Pratt Street"),
        ("Delays at Tin Yard station", "Tin Yard"),
        ("Smoke at Copper Kettle Hall in Baltimore", "Copper Kettle Hall"),
        ("Fire on Pratt Street in Chicago", "Chicago"),
    ],
)
def test_streets_stations_and_venues_resolve(town, text, name):
    assert is_at(last(text, gazetteer=town), town.lookup(name)[0].place[2:4], 10)


@pytest.mark.parametrize("text", ["Light rain today", "Crash at Pratt and Quay", "Heatwave across France this week"])
def test_an_import_makes_no_places_of_other_words(town, text):
    assert last(text, gazetteer=town).origin is None


@pytest.mark.parametrize(
    ("name", "kinds"),
    [
        ("I-895", ["street"]),
        ("i895", ["street"]),
        ("Heron Viaduct", ["venue"]),
        ("Otter Run", ["venue"]),
        ("Ropewalk", ["district"]),
        ("Tanners Corner", ["station"]),
        ("Copper Kettle Hall", ["venue"]),  # and not the stop that is called after it
    ],
)
def test_an_extract_gives_roads_bridges_rivers_districts_and_stops(town, name, kinds):
    assert [candidate.place.kind for candidate in town.lookup(name)] == kinds


def test_the_imported_rows_stay_reachable(town):
    assert "Light Street" in town.additions["name"].to_pylist()
    assert len(Gazetteer.shipped().additions) == 0


def test_a_street_keeps_its_line_and_an_older_file_opens_without(town, tmp_path):
    lines = dict(zip(*(town.additions[column].to_pylist() for column in ("name", "lines")), strict=True))
    assert lines["Pratt Street"] == [pytest.approx([-76.625, 39.2865, -76.6, 39.2865])]
    assert lines["Otter Run"] and lines["Tin Yard"] is lines["East Pratt Street"] is None
    write_additions(tmp_path / "old", town.additions.drop_columns("lines"))
    older = read_additions(tmp_path / "old")
    assert (older.schema, older["lines"].null_count) == (town.additions.schema, len(town.additions))


def test_an_import_names_events_and_changes_the_digest(town):
    assert town.describe(39.2831, -76.62, 200) == "Tin Yard, Baltimore"
    assert town.digest != Gazetteer.shipped().digest


@pytest.mark.parametrize(
    "content",
    [
        CSV,
        CSV.encode("utf-16"),
        gzip.compress(CSV.encode("utf-8-sig")),
        CSV.replace(",", ";").replace(".", ",").replace("\n", "\r\n"),
        "Our places\n\n" + CSV.replace("name,lat,lon", " Place Name ,Latitude (deg),LNG") + ",,\n",
        "the_geom\tNAME\nPOINT (-76.61 39.29)\tCopper Kettle Hall\nPOINT (-76.6 39.3)\tCafé Ündine\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, content):
    result = imported(tmp_path, content)
    assert points(result) == [("Copper Kettle Hall", 39.29, -76.61), ("Café Ündine", 39.3, -76.6)]
    assert not result.rejections


@pytest.mark.parametrize(
    ("listed", "point", "text"),
    [
        ("Calle de Bravo Murillo,street", (40.45, -3.703), "Incendio en la Calle de Bravo Murillo"),
        ("Calle de Bravo Murillo,street", (40.45, -3.703), "Incendio en C/ Bravo Murillo 27"),
        ("Calle de Fuencarral,street", (40.425, -3.701), "Incendio en la calle Fuencarral"),
        ("Avenida de la Albufera,street", (40.39, -3.65), "Incendio en la Avda. de la Albufera"),
        ("Boulevard Voltaire,street", (48.858, 2.38), "Incendie bd Voltaire"),
        ("Avenida Brigadeiro Faria Lima,street", (-23.577, -46.687), "Incêndio na Av. Brigadeiro Faria Lima"),
        ("улица Бабушкина,street", (59.88, 30.44), "Пожар на ул. Бабушкина"),
        ("Professor-Otto-Lind-Straße,street", (54.2, 9.1), "Brand in der Prof.-Otto-Lind-Str."),
        ("Mannerheimintie,street", (60.18, 24.93), "Tulipalo Mannerheimintiellä"),
        ("Kamppi,district", (60.168, 24.93), "Savua Kampissa"),
        ("A 28,street", (41.18, -8.65), "Acidente na A-28"),
    ],
)
def test_a_name_matches_as_each_language_types_it(tmp_path, listed, point, text):
    result = imported(tmp_path, f"name,kind,lat,lon\n{listed},{point[0]},{point[1]}\n")
    known = with_additions(Gazetteer.shipped(), result.additions)
    assert is_at(last(text, gazetteer=known), point, 10)
    assert last("Incêndio a 28 de março", gazetteer=known).origin is None


def test_a_place_called_after_its_town_leaves_the_name_to_the_town(tmp_path):
    path = tmp_path / "stations.csv"
    path.write_text("station,lat,lon\nLeeds,53.795,-1.548\n")
    known = with_additions(Gazetteer.shipped(), import_places(path).additions)
    assert [last(f"Fire at {name}", gazetteer=known).places[0].kind for name in ("Leeds", "Leeds station")] == [
        "town",
        "station",
    ]


def test_chatter_that_only_spells_a_venue_is_not_set_there(tmp_path):
    path = tmp_path / "venues.csv"
    path.write_text("name,lat,lon\nThe Mall,53.79,-1.54\nTaco Bell,53.8,-1.55\n")
    known = with_additions(Gazetteer.shipped(), import_places(path).additions)
    texts = "bored at the mall lol", "craving some Taco Bell", "Huge fire at Taco Bell"
    assert [last(text, gazetteer=known).origin for text in texts] == [None, None, "text"]


def test_a_bad_row_costs_only_itself(tmp_path):
    result = imported(tmp_path, CSV.encode() + b"Lost,,\nSea,0,0\nGrid,539081,183352\n,1,2\nCaf\xe9,1,2\nA,1,2,3\n")
    assert len(result.additions) == 2
    assert [rejection.line for rejection in result.rejections] == [4, 5, 6, 7, 8, 9]
    assert points(imported(tmp_path, CSV.encode("cp1252"), encoding="cp1252"))[1][0] == "Café Ündine"


def test_a_geonames_archive_gives_its_other_names(tmp_path):
    with zipfile.ZipFile(tmp_path / "US.zip", "w") as archive:
        archive.writestr("readme.txt", "name : what it is called\n")
        archive.writestr("US.txt", GEONAMES)
    known = with_additions(Gazetteer.shipped(), import_places(tmp_path / "US.zip").additions)
    assert known.lookup("Kupferhalle")[0].place[:4] == ("Copper Kettle Hall", "venue", 39.29, -76.61)


def test_an_outline_becomes_a_district_of_its_size(tmp_path):
    ring = [[179.99, 0.99], [-179.99, 0.99], [-179.99, 1.01], [179.99, 1.01], [179.99, 0.99]]
    outline = {
        "type": "Feature",
        "properties": {"ward": "Tin Ward"},
        "geometry": {"type": "Polygon", "coordinates": [ring]},
    }
    (row,) = imported(tmp_path, json.dumps(outline), name_column="ward").additions.to_pylist()
    assert (row["kind"], abs(row["longitude"]), row["latitude"]) == ("district", pytest.approx(180), pytest.approx(1))
    assert row["radius_m"] == pytest.approx(1572, abs=5)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a,b\n1,2\n", "--name-column"),
        ("", "no places"),
        ('{"features": [', "not GeoJSON"),
        (CSV + '"x,1,2\n', "quotation"),
    ],
)
def test_an_unusable_file_says_why(tmp_path, content, cause):
    with pytest.raises(UserError, match=cause):
        imported(tmp_path, content)


def test_a_cut_extract_is_refused(tmp_path, extract):
    with pytest.raises(UserError, match="Cannot read"):
        imported(tmp_path, extract.read_bytes()[:-20])


@given(st.sampled_from([CSV, GEONAMES, GEOJSON]), st.integers(0, 150), st.integers(0, 5), st.binary(max_size=8))
def test_damage_gives_places_on_earth_or_a_message(tmp_path, sample, at, cut, noise):
    try:
        result = imported(tmp_path, sample.encode()[:at] + noise + sample.encode()[at + cut :])
    except UserError:
        return
    assert all(name and abs(latitude) <= 90 and abs(longitude) <= 180 for name, latitude, longitude in points(result))
