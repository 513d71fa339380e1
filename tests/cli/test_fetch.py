"""`gazetteer fetch` and `init`, against a stand-in for an Overpass server on loopback."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs

import pytest

from localevents.own_places.file import gazetteer_path
from localevents.own_places.loading import has_local_map, load_gazetteer
from localevents.records import UserError
from localevents.settings import Area
from tests.commands import run

LEEDS = Area(53.8, -1.55, 5000)


def way(number, tags, *points):
    geometry = [point and {"lat": point[0], "lon": point[1]} for point in points]
    return {"type": "way", "id": number, "tags": tags, "nodes": list(range(len(points))), "geometry": geometry}


ELEMENTS = [
    {"type": "node", "id": 1, "lat": 53.8, "lon": -1.54, "tags": {"name": "Tin Yard", "railway": "station"}},
    way(2, {"name": "Otter Road", "highway": "primary"}, None, (53.8, -1.56), (53.8, -1.55)),
    way(3, {"name": "Heron Lane", "highway": "residential"}, (53.8, -1.55), (53.81, -1.55)),
    way(4, {"name": "Kettle Park", "leisure": "park"}, (53.8, -1.5), (53.801, -1.5), (53.8, -1.501), (53.8, -1.5)),
    way(5, {"name": "Off the Globe", "highway": "path"}, (953.8, -1.55), (953.81, -1.55)),
    {
        "type": "relation",
        "id": 6,
        "bounds": {"minlat": 53.8, "minlon": -1.56, "maxlat": 53.82, "maxlon": -1.54},
        "tags": {"name": "Ropewalk", "type": "boundary", "boundary": "administrative", "admin_level": "10"},
    },
]
MAP = 200, {}, json.dumps({"version": 0.6, "elements": ELEMENTS})
BUSY = 429, {"Retry-After": "0"}, "<html>rate_limited</html>"


class Overpass(BaseHTTPRequestHandler):
    def do_POST(self):
        query = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())["data"][0]
        self.server.requests.append((self.headers["User-Agent"], query))
        status, headers, body = self.server.answers.pop(0) if self.server.answers else MAP
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for variable in ("XDG_DATA_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(variable, str(tmp_path / variable))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Overpass) as server:
        server.requests, server.answers = [], []
        server.url = f"http://127.0.0.1:{server.server_port}/api/interpreter"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def fetch(server, *arguments, typed=None):
    return run("gazetteer", "fetch", "--server", server.url, *arguments, input=typed)


def test_one_request_gives_the_whole_map(server):
    result = fetch(server, "53.8, -1.55, 5 km", "--yes")
    assert {row["name"]: row["kind"] for row in load_gazetteer().additions.to_pylist()} == {
        "Tin Yard": "station",
        "Otter Road": "street",
        "Heron Lane": "street",
        "Otter Road and Heron Lane": "crossing",
        "Kettle Park": "venue",
        "Ropewalk": "district",
    }
    ((agent, query),) = server.requests
    assert agent.startswith("localevents/") and "OpenStreetMap contributors" in result.stderr
    assert set(re.findall(r"\(([-\d.,]+)\)", query)) == {"53.75,-1.63,53.85,-1.47"}
    assert has_local_map(load_gazetteer(), LEEDS) and not has_local_map(load_gazetteer(), Area(51.5, 0, 5000))


def test_fetching_again_replaces_the_map(server):
    for _ in range(2):
        fetch(server, "Leeds", typed="y\n")
    assert (len(server.requests), len(load_gazetteer().additions)) == (2, 6)


@pytest.mark.parametrize("typed", ["", "\n", "no\n"])
def test_the_server_hears_nothing_without_consent(server, typed):
    with pytest.raises(UserError, match="--yes"):
        fetch(server, "Leeds", typed=typed)
    result = run("init", "Leeds", "--source", "stdin", "--map-server", server.url, input="7\n" + typed)
    assert "will be missed" in result.stderr and "gazetteer fetch --config" in result.stderr
    assert not server.requests


@pytest.mark.parametrize(("flags", "typed"), [(["--fetch-map"], ""), ([], "yes\n")])
def test_init_fetches_the_map_when_told_to(server, flags, typed):
    run("init", "Leeds", "--source", "stdin", "--map-server", server.url, *flags, input="7\n" + typed)
    assert has_local_map(load_gazetteer(), LEEDS)
    fetch(server, "--yes", "--config", "localevents.toml")
    assert server.requests[0] == server.requests[1]


def test_a_script_that_gives_every_answer_is_not_asked(server):
    run("init", "Leeds", "--source", "stdin", "--keep", "7", "--map-server", server.url, input="y\n")
    assert not server.requests


def test_a_busy_server_is_asked_again(server):
    server.answers = [BUSY, (504, *BUSY[1:])]
    fetch(server, "Leeds", "--yes")
    assert has_local_map(load_gazetteer(), LEEDS)


@pytest.mark.parametrize(
    ("answers", "cause"),
    [
        ([BUSY] * 3, "too busy"),
        ([(429, {"Retry-After": "3600"}, "")], "too busy"),
        ([(400, {}, "<html>")], "status 400"),
        ([(307, {"Location": "/elsewhere"}, "")], "status 307"),
        ([(200, {}, "<html>")], "whole Overpass answer"),
        ([(200, {}, MAP[2][:-9])], "whole Overpass answer"),
        ([(200, {"Content-Length": "99999"}, MAP[2])], "broke off"),
        ([(200, {}, '{"elements": []}')], "no named place"),
        ([(200, {}, json.dumps({"elements": ELEMENTS, "remark": "runtime error: Query timed out."}))], "timed out"),
    ],
)
def test_a_failure_keeps_the_earlier_map_and_says_how_to_import(server, answers, cause):
    fetch(server, "Leeds", "--yes")
    before, server.answers = gazetteer_path(None).read_bytes(), list(answers)
    with pytest.raises(UserError, match=f"{cause}.*gazetteer import FILE"):
        fetch(server, "Leeds", "--yes")
    assert (gazetteer_path(None).read_bytes(), len(server.requests)) == (before, 1 + len(answers))


@pytest.mark.parametrize(("arguments", "cause"), [(["Leeds, 80 km"], "at most 50 km"), ([], "no area")])
def test_what_cannot_be_fetched_is_refused_unasked(server, arguments, cause):
    with pytest.raises(UserError, match=cause):
        fetch(server, "--yes", *arguments)
    assert not server.requests


def test_a_box_may_cross_the_date_line(server):
    fetch(server, "-y", "--", "-16.8, 179.99, 5 km")
    assert "(-16.85,179.94,-16.75,-179.96)" in server.requests[0][1]
