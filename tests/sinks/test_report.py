import re
from datetime import timedelta

import lxml.html
import pytest
from msgspec.structs import replace

from localevents.records import Development, Example
from localevents.sinks.report.view import PAPER, View
from localevents.store.connecting import connect
from localevents.store.corrections import Correction
from localevents.store.verdicts import Judgement
from tests.commands import run
from tests.sinks.databases import FLOOD, POSTS, announced, build, street_map
from tests.sinks.samples import FIRE, MARKUP, NOON, revised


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
    assert texts(page, "//dl[@class='tiles']//dd") == ["2", "1", "1", str(len(POSTS))]
    assert "11 posts kept, 2 with a position." in texts(page, "//li")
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


def hours(count):
    return NOON + timedelta(hours=count)


def call(number, hour):
    post = Example(f"c{number}", hours(hour), f"On the roof at number {number}", None, "ann")
    return Development(f"d{number}", "help", f"Boat needed {number}", "Rokin", 52.37, 4.89, hours(hour), (post,))


@pytest.fixture
def days(tmp_path):
    """A fire that grows over three days, and one that is alerted on the last."""
    turns = [FIRE]
    for hour, changes in [
        (10, {"developments": (call(1, 10),)}),
        (
            25,
            {"severity": "high", "authors": 40, "developments": (call(2, 25),), "districts": {"Jordaan": 3, "Dam": 9}},
        ),
        (26, {"basis": "official", "developments": (call(3, 26),)}),
        (50, {"status": "ended", "ended_at": hours(50), "authors": 900, "developments": (call(4, 50),)}),
    ]:
        turns.append(replace(revised(turns[-1], **changes), updated_at=hours(hour)))
    later = replace(FIRE, id="later", started_at=hours(27), detected_at=hours(40), updated_at=hours(40))
    posts = [
        {"id": "a", "text": "First smoke", "time": hours(0)},
        {"id": "b", "text": "Roof gone", "time": hours(25), "author": "did:x", "author_name": "bo.example"}
        | {"picture": "https://social.example/roof.jpg"},
        {"id": "c", "text": "Too grim to show", "time": hours(26), "sensitive": True},
        {"id": "d", "text": "All out now", "time": hours(49)},
        {"id": "e", "text": "Buy this", "time": hours(26), "skipped": "muted"},
    ]
    return build(tmp_path / "days.duckdb", [*turns, later], posts, [("fire1", seq, 1) for seq in range(4)])


def shift(db, *options):
    return report(db, "--since", hours(24).isoformat(), "--until", hours(32).isoformat(), *options)


def test_a_period_shows_what_was_open_then_its_own_posts_and_what_changed(days):
    page = shift(days)
    assert texts(page, "//dl[@class='tiles']/div") == ["Events1", "High severity1", "Open at the end1", "Posts kept3"]
    assert texts(page, "//article/blockquote") == ["bo.example · 2 May 13:00 · pictureRoof gone"]
    assert {"40 people, 17 posts; 2 in this period", "Dam (9); Jordaan (3)"} <= set(texts(page, "//article//dd"))
    assert texts(page, "//div[@class='turn help']/p/bdi") == ["Boat needed 3 (Rokin)", "Boat needed 2 (Rokin)"]
    assert texts(page, "//ul[@class='log']/li/div/bdi") == [
        "Grew from 14 to 40 people",
        "Boat needed 3 (Rokin)",
        "A trusted account reported it",
        "Boat needed 2 (Rokin)",
        "Rose to high severity",
    ]
    assert "Stored but not used for detection: 1 muted." in texts(page, "//li")


def test_what_the_desk_did_later_holds_for_the_period_too(days):
    reader = connect(days)
    reader.correct("fire1", Correction(title="Hotel fire", name="Ann"))
    for name, note in (("Ann", "Crew sent"), ("Sam", "Crew back")):
        reader.judge("fire1", Judgement(note=note, name=name, acknowledged=True, assigned_to="Kit"))
    page = shift(days)
    assert texts(page, "//h3") == ["1. Hotel fire"]
    assert "Acknowledged by Sam, assigned to Kit" in texts(page, "//article//dd")
    assert texts(page, "//div[@class='note']/p/bdi") == ["Ann", "Sam"]
    assert "Assigned to Kit" not in texts(page, "//ul[@class='log']//bdi")
    assert "Assigned to Kit" in texts(report(days), "//ul[@class='log']//bdi")
    reader.set_verdict("fire1", "dismissed")
    assert not shift(days, "--without-dismissed").xpath("//article")


def test_the_map_has_the_imported_streets_where_they_run(tmp_path):
    (tmp_path / "town.toml").write_text(f'gazetteer = "{street_map(tmp_path)}"')
    page = report(build(tmp_path / "db", [FIRE]), "--config", tmp_path / "town.toml")
    # 4 km to 1280 half pixels, from a corner 222 m north of the middle: 543 m east, and 3,558 m south.
    assert page.xpath("//path[@class='street minor']/@d") == ["M960 569l174 0"]
    assert page.xpath("//path[@class='street main']/@d") == ["M960 569l0 1139"]


def test_the_diary_has_what_was_still_to_come(tmp_path):
    db = announced(tmp_path / "db")
    assert texts(report(db), "//ul[@class='log diary']/li/time") == ["Sat 9 May", "Sun 17 May"]
    assert texts(report(db, "--until", "2026-05-12"), "//ul[@class='log diary']/li/time") == ["Sun 17 May"]


def test_an_event_that_was_in_the_diary_says_who_announced_it(tmp_path, db):
    said = "//article//dt[.='Diary']/following-sibling::dd[1]"
    [notice] = texts(report(announced(tmp_path / "db")), said)
    assert notice.startswith("Announced by 4 people since ")
    assert texts(report(db), said) == []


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
    view = View(circles, PAPER)
    for latitude, longitude, _ in circles:
        x, y = view.at(latitude, longitude)
        assert 0 < x < view.width and 0 < y < view.height
    assert len(circles) == 3 or view.wide * view.width < 1
