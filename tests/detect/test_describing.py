"""What an alert says of an event."""

from datetime import timedelta

import pytest

from tests.detect.scenes import FIRE, GIG, NOON, alone, in_city, latest, run, scene
from tests.detect.town import BRIGADE, heard, said

FLOOD = [
    "our street is flooded and the water is still rising",
    "flood water is coming into the house",
    "the road is under water, cars are floating",
    "the whole neighbourhood is flooding right now",
    "water up to the doors here, terrible flooding",
    "the river has burst its banks and flooded us",
]


def varied(texts, *openings):
    return [f"{opening} {text}" for opening in openings for text in texts]


def test_a_band_with_a_stormy_name_is_no_weather():
    texts = [
        "Halestorm is on stage!",
        "front row for halestorm tonight",
        "halestorm are amazing live",
        "rocking out to Halestorm",
        "best halestorm show ever",
        "halestorm encore!!",
    ]
    [event] = latest(run(alone(scene(texts)), sensitivity=1).revisions)
    assert (event.category in ("concert", "gathering"), event.severity) == (True, "low")


@pytest.mark.parametrize(
    ("text", "category"),
    [
        ("Block of flats has collapsed in Armley, three dead and people trapped", "collapse"),
        ("Chlorine leak in Armley: residents are being evacuated", "hazard"),
        ("Incendio en una vivienda en Armley: hay dos muertos", "fire"),
        ("Schwerer Unfall in Armley: ein Mensch ist tot, die Straße ist gesperrt", "crash"),
    ],
)
def test_harm_makes_an_event_grave_in_any_language(text, category):
    [event] = latest(heard(said(text, author=BRIGADE)).revisions)
    assert (event.category, event.severity) == (category, "high")


def test_a_title_quotes_a_short_phrase_and_never_a_persons_name():
    [event] = latest(
        heard(said("Avoid Armley. A large warehouse is on fire. Updates to follow", author=BRIGADE)).revisions
    )
    assert event.title == "Fire in Armley, Leeds: A large warehouse is on fire"
    [event] = latest(
        heard(said("Crews are tackling a fire at John Quarles's house in Armley", author=BRIGADE)).revisions
    )
    assert event.title == "Fire in Armley, Leeds"


def test_a_title_leaves_out_the_words_that_only_fill():
    [event] = latest(heard(said("Avoid Armley. Oh no, wow a large warehouse is on fire", author=BRIGADE)).revisions)
    assert event.title == "Fire in Armley, Leeds: a large warehouse is on fire"


def test_a_second_source_confirms_an_event():
    one = latest(run(alone(scene(FIRE))).revisions)[0]
    two = latest(
        run(
            alone(
                scene(FIRE[:3], source="bluesky"),
                scene(FIRE[3:], "v", at=NOON + timedelta(minutes=3), source="mastodon"),
            )
        ).revisions
    )[0]
    assert (one.confirmed, two.confirmed) == (False, True)


def test_a_flood_on_one_coordinate_is_not_a_spot():
    [event] = latest(run(alone(scene(FLOOD, across_m=0))).revisions)
    assert event.approximate and event.radius_m >= 5000


def test_a_disaster_lists_its_developments_its_calls_for_help_and_its_districts():
    flood = scene(
        varied(FLOOD, "wow", "omg", "look", "so", "hey", "ah", "oh", "well"), count=90, every_s=20, across_m=25_000
    )
    there = {"lat": 53.83, "lon": -1.6, "at": NOON + timedelta(minutes=25)}
    call = scene(
        ["Please help, we are trapped on the roof by the flood with two children, send a boat"], "help", **there
    )
    hospital = [
        "the hospital is flooded and is being evacuated right now",
        "they are evacuating patients from the flooded hospital",
    ]
    [event] = latest(run(in_city(flood, call, scene(hospital, "h", **there))).revisions)
    told = {(each.kind, each.title.split()[0], len(each.examples)) for each in event.developments}
    assert told == {("help", "Call", 1), ("development", "Evacuation", 2)}
    assert len(event.districts) > 2 and sum(event.districts.values()) <= event.posts


def test_a_crowd_is_titled_by_the_name_that_it_shares():
    texts = [
        "Foo Fighters are on stage, what a concert",
        "front row for Foo Fighters, best gig of my life",
        "the crowd is singing every word, Foo Fighters live",
        "Foo Fighters encore, this band is so loud",
    ]
    [event] = latest(run(in_city(scene(texts))).revisions)
    assert event.title.endswith(": Foo Fighters")


def test_a_shelter_is_called_one():
    texts = [
        "the leisure centre has opened as a shelter for flood victims, hundreds here",
        "volunteering at the shelter, families arriving soaked from the flood",
        "long line outside the shelter with blankets and donations",
        "cots being set up in the sports hall shelter for evacuees",
    ]
    [event] = latest(run(in_city(scene(texts, count=8))).revisions)
    assert event.category == "other" and event.title.startswith("Shelter ")


@pytest.mark.parametrize(
    ("text", "severities"),
    [
        ("two people dead at the concert, bodies being carried over the barrier", ["low", "high"]),
        ("they are evacuating the whole concert, everyone running for the exits", ["low", "high"]),
        ("this band is killing it, i am dead, best concert", ["low"]),
    ],
)
def test_a_death_at_a_concert_alerts_again_and_is_in_the_title(text, severities):
    revisions = run(in_city(scene(GIG), scene([text], "x", at=NOON + timedelta(minutes=20)))).revisions
    alerted = [each.event for each in revisions if each.alert]
    assert [event.severity for event in alerted] == severities
    assert alerted[-1].title.endswith(text) == (severities[-1] == "high")


def test_a_march_for_the_dead_is_not_itself_grave():
    marching = [
        "thousands are marching through harehills with banners",
        "the protest in harehills is blocking the road",
    ]
    [event] = latest(heard(said([*marching, "protest march in harehills after three killed"])).revisions)
    assert (event.category, event.severity) == ("protest", "low")


def test_one_more_post_can_make_a_small_event_grave():
    witnesses = scene([text for text in varied(FIRE, "wow", "omg", "look") if "evacuated" not in text], every_s=10)
    last = scene(["two people are dead in the carpet factory fire"], "x", at=NOON + timedelta(minutes=20))
    events = [each.event for each in run(in_city(witnesses, last)).revisions if each.event.detected_at]
    assert [event.updated_at for event in events if event.severity == "high"][:1] == [last[0].time]
