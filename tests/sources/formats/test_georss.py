from contextlib import suppress
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from localevents.records import Rejection
from localevents.sources.formats.checks import check_items
from localevents.sources.formats.georss import read_feed

NAMESPACES = (
    'xmlns:g="http://www.georss.org/georss" xmlns:gml="http://www.opengis.net/gml" '
    'xmlns:w="http://www.w3.org/2003/01/geo/wgs84_pos#"'
)
DATE = "<pubDate>Tue, 14 Nov 2023 23:13:20 +0100</pubDate>"
WGS84 = "http://www.opengis.net/def/crs/EPSG/0/4326"
PLACES = [
    ("<g:point>53.8 -1.5</g:point>", False),
    ("<g:where><gml:Point><gml:pos>53.8 -1.5</gml:pos></gml:Point></g:where>", False),
    (f'<g:where><gml:Point srsName="{WGS84}"><gml:pos>53.8 -1.5</gml:pos></gml:Point></g:where>', False),
    ("<w:Point><w:lat>53.8</w:lat><w:long>-1.5</w:long></w:Point>", False),
    ("<g:line>53.7 -1.6 53.9 -1.4</g:line>", True),
    (
        '<g:where><gml:Point srsName="urn:ogc:def:crs:OGC::CRS84"><gml:pos>-1.5 53.8</gml:pos></gml:Point></g:where>',
        False,
    ),
    ("<g:point>53.8 -1.5</g:point><g:radius>12900</g:radius>", True),
    (
        "<g:where><gml:Envelope><gml:lowerCorner>53.7 -1.6</gml:lowerCorner>"
        "<gml:upperCorner>53.9 -1.4</gml:upperCorner></gml:Envelope></g:where>",
        True,
    ),
    ("<g:box>53.7 -1.6 53.9 -1.4</g:box>", True),
    ("<g:polygon>53.7 -1.6 53.9 -1.6 53.9 -1.4 53.7 -1.6</g:polygon>", True),
]


def rss(*items):
    body = "".join(f"<item>{item}</item>" for item in items)
    return f'<rss version="2.0" {NAMESPACES}><channel>{body}</channel></rss>'.encode()


@pytest.mark.parametrize(("place", "has_extent"), PLACES)
def test_every_way_of_giving_a_position(place, has_extent):
    (post,) = read_feed(rss(f"<title>Fire</title>{DATE}{place}"))
    assert (post.lat, post.lon) == pytest.approx((53.8, -1.5))
    assert post.precision_m == (pytest.approx(12_900, rel=0.01) if has_extent else None)


def test_an_entry_gives_plain_text_a_utc_time_and_only_a_web_link():
    body = "<description><![CDATA[<p>Mill &amp; yard</p><script>x()</script>]]></description>"
    (post,) = read_feed(b"\xef\xbb\xbf" + rss(f"<title>Fire</title>{body}{DATE}<link>javascript:x()</link>"))
    assert (post.text, post.time, post.url) == (
        "Fire\nMill & yard",
        datetime(2023, 11, 14, 22, 13, 20, tzinfo=UTC),
        None,
    )


@pytest.mark.parametrize(
    ("written", "time"),
    [
        ("Tue, 04 Jul 2023 14:00:00 CEST", "2023-07-04T12:00:00+00:00"),
        ("Tue, 04 Jul 23 06:00 CST", "2023-07-04T12:00:00+00:00"),
        ("2023-07-04T22:00:00+10:00", "2023-07-04T12:00:00+00:00"),
        ("2023-07-04T12:00:00", "2023-07-04T12:00:00"),
    ],
)
def test_a_zone_is_honoured_and_never_made_up(written, time):
    assert read_feed(rss(f"<title>Fire</title><pubDate>{written}</pubDate>"))[0].time.isoformat() == time


def test_an_entry_without_an_id_keeps_the_one_it_is_given_when_its_body_changes():
    first, second, other = read_feed(
        rss(*(f"<title>{title}</title><description>{body}</description>{DATE}" for title, body in ("ab", "ac", "xb")))
    )
    assert first.id == second.id != other.id


def test_a_bad_entry_costs_only_itself():
    strange = '<g:where><gml:Point srsName="EPSG:x"><gml:pos>1 2</gml:pos></gml:Point></g:where>'
    items = read_feed(
        rss(
            "<title>No date</title>",
            DATE,
            f"<title>Odd</title>{DATE}{strange}",
            f"<title>Ok</title>{DATE}{PLACES[0][0]}",
        )
    )
    assert check_items(items).rejections[:2] == [Rejection(1, "time is missing"), Rejection(2, "the entry has no text")]
    assert items[2] == Rejection(3, "the entry is malformed")
    assert (items[3].text, items[3].lat) == ("Ok", 53.8)


def test_a_body_that_names_a_file_does_not_open_it(tmp_path):
    (tmp_path / "feed").write_bytes(rss(f"<title>Private</title>{DATE}"))
    with pytest.raises(ValueError, match="not an RSS or Atom feed"):
        read_feed(bytes(tmp_path / "feed"))


@given(st.sampled_from(PLACES), st.integers(0, 400), st.integers(0, 20), st.binary(max_size=6))
def test_a_damaged_feed_is_refused_or_gives_items_that_can_be_checked(place, start, length, junk):
    body, items = rss(f"<title>Fire</title>{DATE}{place[0]}"), []
    with suppress(ValueError):
        items = read_feed(body[:start] + junk + body[start + length :])
    parsed = check_items(items)
    assert len(parsed.posts) + len(parsed.rejections) == len(items)
