import re
from datetime import timedelta

import lxml.html
import pytest
from msgspec.structs import replace

from localevents.records import Example
from localevents.sinks.report.map import HEIGHT, WIDTH, View
from localevents.store.connecting import connect
from tests.commands import run
from tests.sinks.databases import FLOOD, POSTS, build
from tests.sinks.samples import FIRE, MARKUP, NOON


def report(db, *options):
    return lxml.html.fromstring(run("report", "--db", db, *options).stdout)


def texts(page, path):
    return [element.text_content() for element in page.xpath(path)]


@pytest.fixture
def db(tmp_path):
    return build(tmp_path / "small.duckdb")


def test_the_gravest_event_comes_first_and_each_is_on_the_map(db):
    page = report(db, "--timezone", "Europe/Amsterdam")
    assert texts(page, "//h3") == [f"1. {FLOOD.title}", f"2. {FIRE.title}"]
    assert texts(page, "//dl[@class='tiles']//dd") == ["2", "1", "1", str(len(POSTS)), "18%"]
    assert "alerted 1 May 2026 14:00" in texts(page, "//article")[1]
    assert {link[1:] for link in page.xpath("//svg[@class='map']/a/@href")} == set(page.xpath("//article/@id"))
    assert "Amsterdam" in texts(page, "//text[@class='town']")


def test_a_distant_event_gets_a_wider_map_of_its_own(tmp_path):
    nearby = [replace(FIRE, id=f"fire{number}", latitude=52.37 + number / 500) for number in range(10)]
    close, wide = report(build(tmp_path / "far.duckdb", [*nearby, FLOOD])).xpath("//svg[@class='map']")
    assert sorted(map(int, texts(close, "a/text"))) == list(range(2, 12))
    assert (texts(wide, "a/text"), len(wide.xpath("a"))) == (["1"], 11)


def test_the_charts_add_up(db):
    tips = texts(report(db), "//rect/title")
    assert sum(int(tip.split()[-2]) for tip in tips if tip.endswith("posts")) == len(POSTS)
    assert [tip.split(": ")[1] for tip in tips if tip.startswith("2026") and not tip.endswith("posts")] == [
        "1 medium",
        "1 high",
    ]


def test_a_dismissed_event_is_listed_last_and_not_counted(db):
    connect(db).set_verdict("flood1", "dismissed", "A burst <pipe>")
    page = report(db)
    assert texts(page, "//dl[@class='tiles']//dd")[:2] == ["1", "0"]
    assert "A burst <pipe>" in texts(page, "//article")[1]
    assert page.xpath("//svg[@class='map']/a/@href") == ["#event-fire1"]


def test_text_stays_text_and_nothing_is_fetched(tmp_path):
    text = "".join(MARKUP) + "<img src=x onerror=alert(1)></style></title>"
    posts = tuple(Example("1", NOON, text, url) for url in ("javascript:alert(1)", 'https://social.example/"><script>'))
    page = report(build(tmp_path / "odd.duckdb", [replace(FIRE, title=text, place=text, examples=posts)]))
    assert not page.xpath("//script | //img | //*[@src] | //*[@onerror]")
    assert all(re.match(r"#|https://|data:,$", link) for link in page.xpath("//@href"))
    assert not re.search(r"url\(|@import", texts(page, "//style")[0])
    assert texts(page, "//blockquote/p")[0].endswith("<img src=x onerror=alert(1)></style></title>")


def test_an_empty_report_says_why(db):
    assert texts(report(db, "--category", "sport"), "//p[@class='empty']") == ["No event was alerted in this period."]
    assert texts(report(db, "--until", "2001-01-01"), "//p[@class='empty']") == ["No post was stored for this period."]


@pytest.mark.parametrize(
    "span", [timedelta(microseconds=1), timedelta(hours=7), timedelta(days=200), timedelta(days=700_000)]
)
def test_any_period_gives_a_chart_of_bounded_size(db, span):
    page = report(
        db, "--since", (NOON - span).isoformat(), "--until", (NOON + span).isoformat(), "--timezone", "-03:30"
    )
    (chart,) = page.xpath("//svg[@aria-label='Posts and events over time']")
    assert 1 <= len(chart.xpath("rect[@class='bar posts']")) <= 2
    assert 1 <= len(chart.xpath("text[@class='middle']")) <= 9


@pytest.mark.parametrize(
    "circles", [[(-17, 179.9, 500), (-17, -179.9, 500)], [(52, 5, 0)], [(60, -150, 0), (-35, 150, 9e4), (50, 0, 0)]]
)
def test_the_map_holds_every_event(circles):
    view = View(circles)
    for latitude, longitude, _ in circles:
        x, y = view.at(latitude, longitude)
        assert 0 < x < WIDTH and 0 < y < HEIGHT
    assert len(circles) == 3 or view.wide * WIDTH < 1
