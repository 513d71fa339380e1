import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from localevents.records import Deletion
from localevents.sources.files.feeds import parse_feed
from localevents.sources.formats.jsonlines import parse_lines
from tests import forms

POST = {"id": "1401176982942646273", "time": "2021-06-05T14:00:00Z", "author": "7", "text": "Fish & chips"}
PLACED = POST | {"lat": 40.01, "lon": -105.27}
CITY = {"bounding_box": {"coordinates": [[[-105.3, 39.9], [-105.3, 40.1], [-105.1, 40.1], [-105.1, 39.9]]]}}
COUNTRY = {"bounding_box": {"coordinates": [[[-125, 25], [-125, 49], [-67, 49], [-67, 25]]]}}


def read(*records):
    parsed = parse_lines(forms.lines(records))
    assert not parsed.rejections
    return parsed.posts.to_pylist()


def position(post):
    return post["lat"], post["lon"], post["precision_m"]


def test_a_point_beats_a_place_and_a_place_gives_its_centre_and_size():
    exact, city, country, old = read(
        forms.x_v1(PLACED) | {"place": CITY},
        forms.x_v1(POST) | {"place": CITY},
        forms.x_v1(POST) | {"place": COUNTRY},
        forms.x_v1(POST) | {"geo": {"coordinates": [40.01, -105.27]}},
    )
    assert position(exact) == position(old) == (40.01, -105.27, None)
    assert position(city) == (40.0, -105.2, pytest.approx(14_000, rel=0.01))
    assert position(country) == (None, None, None)


def test_a_repost_has_the_whole_text_but_not_the_position_of_its_original():
    original = forms.x_v1(PLACED) | {"text": "Fish…", "extended_tweet": {"full_text": "Fish &amp; chips &copy=1"}}
    (repost,) = read(forms.x_v1(POST) | {"id_str": "2", "text": "RT @a: Fi…", "retweeted_status": original})
    assert (repost["text"], repost["repost_of"], repost["lat"]) == ("RT @a: Fish & chips &copy=1", POST["id"], None)


def test_stream_notices_are_neither_posts_nor_faults():
    parsed = parse_lines(forms.lines([{"limit": {"track": 1}}, {"delete": {"status": {"id_str": "9"}}}]))
    assert (len(parsed.posts), list(parsed.rejections), parsed.deletions) == (0, [], [Deletion(None, "9")])


def test_a_page_is_joined_to_what_it_includes_and_an_edit_replaces_its_first_version():
    post = forms.x_v2(POST) | {"geo": {"place_id": "p"}, "edit_history_tweet_ids": ["1", POST["id"]]}
    includes = {
        "places": [{"id": "p", "geo": {"bbox": [179.9, -17, -179.7, -16.8]}}],
        "users": [{"id": "7", "location": "Taveuni"}],
        "tweets": [forms.x_v2(POST) | {"id": "3"}],
    }
    parsed = parse_lines(forms.lines([{"data": [post], "includes": includes}, {"errors": [{"title": "Gone"}]}]))
    (only,) = parsed.posts.to_pylist()
    assert (only["lat"], only["lon"], only["profile_location"]) == (-16.9, -179.9, "Taveuni")
    assert not parsed.rejections and parsed.deletions == [Deletion(None, "1")]


def test_the_corner_that_snscrape_gives_for_a_place_is_no_position():
    def scraped(lat, lon, name):
        return forms.snscrape(POST | {"lat": lat, "lon": lon}) | {"place": {"fullName": name, "type": "city"}}

    exact, corner, unsure = read(
        scraped(40.01, -105.27, "Boulder"), scraped(39.9, -105.3, "Boulder"), scraped(1, 2, "X")
    )
    assert position(exact) == (40.01, -105.27, None)
    assert (corner["lat"], corner["profile_location"]) == (None, "Boulder")
    assert position(unsure) == (1, 2, 20_000)


def test_features_take_their_position_from_any_geometry():
    square = {"type": "Polygon", "coordinates": [[[4, 52], [4.2, 52], [4.2, 52.2], [4, 52.2], [4, 52]]]}
    features = [
        {"type": "Feature", "geometry": geometry, "properties": {"t": 1427445566000, "title": "M 3"}}
        for geometry in [{"type": "Point", "coordinates": [4, 52, 10]}, square, None, {"coordinates": ["a", "b"]}]
    ]
    parsed = parse_feed(json.dumps({"features": features}).encode(), columns={"time": "t"})
    expected = [(52, 4, None), (52.1, 4.1, pytest.approx(13_050, rel=0.01)), (None, None, None)]
    assert list(map(position, parsed.posts.to_pylist())) == expected
    assert [rejection.reason for rejection in parsed.rejections] == ["the geometry is malformed"]


KEYS = "coordinates geo place bounding_box bbox user id id_str text data includes places geometry properties tweet"
junk = st.recursive(
    st.none() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=2),
    max_leaves=6,
)


@pytest.mark.parametrize("form", [forms.x_v1, forms.x_v2, forms.snscrape, forms.feature])
@given(spoilt=st.dictionaries(st.sampled_from(KEYS.split()), junk, min_size=1, max_size=2))
def test_a_malformed_record_costs_no_other(form, spoilt):
    good = form(PLACED)
    parsed = parse_lines(forms.lines([good, good | spoilt, good]))
    assert {rejection.line for rejection in parsed.rejections} <= {2}
    first, *_, last = parsed.posts.to_pylist()
    assert first == last == read(good)[0]
