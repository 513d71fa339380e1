import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from localevents.columns import POST_SCHEMA
from localevents.sources.formats.jsonlines import parse_lines
from localevents.sources.formats.jsontext import Lines
from localevents.sources.formats.native import parse_body
from localevents.sources.formats.objects import Objects
from localevents.sources.formats.table import Table
from localevents.sources.formats.times import TimeReader
from tests.forms import lines

POST = {"id": "17", "time": "2015-03-27T08:39:26Z", "author": "ann", "lat": 52.37, "lon": 4.89, "text": "Power is out"}

values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.sampled_from(list(POST.values())),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=4,
)
spoilt_posts = st.dictionaries(st.sampled_from(POST_SCHEMA.names), values, max_size=2).map(lambda bad: POST | bad)


def only(**changes):
    (post,) = parse_body(json.dumps(POST | changes).encode()).posts.to_pylist()
    return post


def test_an_object_an_array_and_lines_are_read_alike():
    bodies = [json.dumps(POST, indent=2).encode(), json.dumps([POST]).encode(), b"\xef\xbb\xbf" + lines([POST]) + b"\n"]
    for body in bodies:
        parsed = parse_body(body)
        assert parsed.posts.schema == POST_SCHEMA and not parsed.rejections
        (post,) = parsed.posts.to_pylist()
        assert {key: post[key] for key in POST} | {"time": f"{post['time']:%FT%TZ}"} == POST


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (b'{"time": "2015-03-27T08:39:26Z"}', "text is missing"),
        (b'{"text": "a"}', "time is missing"),
        (b'{"text": "a", "time": "yesterday"}', "'yesterday'"),
        (b'{"text": "a", "time": "01/02/2015 10:00"}', "time is not a date"),
        (b'{"text": "a", "time": "0001-01-01T00:00:00Z"}', "between the years 1970 and 9998"),
        (json.dumps(POST | {"lat": 91}).encode(), "lat is not between"),
        (json.dumps(POST | {"lon": -181}).encode(), "lon is not between"),
        (json.dumps(POST | {"lon": None}).encode(), "only one of lat and lon"),
        (json.dumps(POST | {"lat": True}).encode(), "lat is not a number"),
        (json.dumps(POST | {"precision_m": -1}).encode(), "precision_m"),
        (json.dumps(POST | {"text": ["a"]}).encode(), "text is not text"),
        (json.dumps(POST | {"text": "a" * 100_001}).encode(), "longer than 100,000 bytes"),
        (json.dumps(POST | {"id": 1.2345678901234568e18}).encode(), "lost digits"),
        (json.dumps(POST).encode().replace(b"Power", b"\xff"), "not valid UTF-8"),
        (b'{"text": "a", "time": ', "not valid JSON"),
        (b'{"text": ' + b"[" * 100_000, "nested too deeply"),
        (b"17", "not a post"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_line_costs_only_itself(line, reason):
    parsed = parse_body(lines([POST]) + b"\n" + line + b"\n" + lines([POST]))
    (rejection,) = parsed.rejections
    assert len(parsed.posts) == 2 and rejection.line == 3 and reason in rejection.reason


def test_zero_zero_is_no_position_but_the_meridian_is_one():
    assert only(lat=0, lon=0, precision_m=5)["lat"] is only(lat=0, lon=0, precision_m=5)["precision_m"] is None
    assert (only(lat=51.48, lon=0)["lat"], only(lat=51.48, lon=0)["lon"]) == (51.48, 0)


def test_what_programs_commonly_write_is_understood():
    assert only(id=12345678901234567890123)["id"] == "12345678901234567890123"
    assert only(lat="52,5", lon="4.5 W")["lon"] == -4.5
    assert only(lat=float("nan"), lon=float("nan"), text="NaN")["text"] == "NaN"
    assert only(text="cut \ud83d, whole \U0001f525")["text"] == "cut \ufffd, whole \U0001f525"
    assert only(time="2999-01-01T00:00:00Z")["time"].year == 2999
    assert only(author="")["author"] is None
    assert only(text="")["text"] == ""


def test_a_derived_id_depends_on_the_content_alone_and_never_changes():
    assert only(id=None)["id"] == only(id="", time=1427445566)["id"] == "99ff486dddf49bd8"
    changes = [{}, {"text": "a"}, {"author": "bo"}, {"lat": 52.38}, {"time": 1427445567}]
    assert len({only(id=None, **change)["id"] for change in changes}) == 5


@given(st.lists(spoilt_posts | values.map(lambda value: {"a": value}), min_size=2, max_size=6))
def test_each_line_is_judged_alone(records):
    texts = [json.dumps(record).encode() for record in records]
    together, alone = parse_body(b"\n".join(texts)), list(map(parse_body, texts))
    assert together.posts.to_pylist() == [post for parsed in alone for post in parsed.posts.to_pylist()]
    assert [each.line for each in together.rejections] == [n for n, each in enumerate(alone, 1) if each.rejections]
    assert len(together.posts) + len(together.rejections) == len(records)


@given(st.lists(spoilt_posts.map(json.dumps) | st.sampled_from(["", "null", "[]", "{}", "{", "7"]), max_size=4))
def test_a_block_read_whole_gives_what_its_lines_give_one_by_one(texts):
    block = "\n".join([json.dumps(POST), *texts]).encode()
    practised, fresh = (Objects(Table({}, TimeReader(order="year-first"))) for _ in range(2))
    practised.parse(Lines(lines([POST])))
    assert practised.parse(Lines(block)) == fresh.parse(Lines(block))


@given(st.binary() | st.text('{}[]",:\\\n ud8').map(str.encode))
def test_any_bytes_are_answered(body):
    assert not parse_body(body).posts and not parse_lines(body).posts
