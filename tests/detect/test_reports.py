"""Events that are found by what posts say."""

import pytest

from localevents.detect.tracking import members
from localevents.geo.distance import metres
from localevents.text.reader import claim_of
from tests.detect.scenes import FIRE as AT_THE_FIRE
from tests.detect.scenes import NOON, alerts, alone, latest, run, scene
from tests.detect.town import AREA, ARMLEY, BRIGADE, CORNER, FIRE, HAREHILLS, SHOOTING, heard, said

OFFICIAL = "MAJOR INCIDENT: a building has collapsed in Armley. People are trapped. Crews are at the scene."


def found(*scenes, **settings):
    return latest(heard(*scenes, **settings).revisions)


def is_at(event, position):
    return metres(event.latitude, event.longitude, *position) < 100


def test_two_witnesses_are_enough_and_one_is_not():
    [event] = alerts(heard(said(FIRE)).revisions)
    assert (event.category, event.authors, event.basis, event.approximate) == ("fire", 2, "witnesses", False)
    assert is_at(event, HAREHILLS) and event.title.startswith("Fire in Harehills, Leeds")
    assert not found(said(FIRE, author="ann"))


def test_one_trusted_post_is_an_alert():
    [event] = found(said(OFFICIAL, author=BRIGADE.upper()))
    assert (event.category, event.severity, event.basis, event.detected_at) == ("collapse", "high", "official", NOON)
    assert is_at(event, ARMLEY) and event.examples[0].trusted
    assert not found(said(OFFICIAL, author="somebody"))


def test_each_notice_of_a_feed_that_posts_once_a_week_is_an_alert():
    assert len(found(*(said(OFFICIAL, f"n{week}-", author=BRIGADE, after=week * 7 * 1440) for week in range(6)))) == 6


def test_a_trusted_source_needs_no_list_and_no_place():
    [event] = found(said("Crews are tackling a large fire at a warehouse. Please avoid the area.", trusted=True))
    assert (event.basis, event.approximate) == ("official", True)


@pytest.mark.parametrize(
    "text",
    [
        "Never leave candles burning. Most house fires in Harehills start in the kitchen.",
        "We are appealing for witnesses to last month's robbery in Armley.",
        "Next Tuesday we will hold a fire exercise in Harehills. Do not be alarmed by the smoke.",
        "Huge fire in Lisbon, Portugal: crews are at the scene.",
    ],
)
def test_a_trusted_accounts_other_posts_are_no_alert_in_the_town(text):
    assert not [event for event in found(said(text, author=BRIGADE)) if event.longitude > -2]


@pytest.mark.parametrize(
    "texts",
    [
        [
            "Ten years ago today the harehills mill burned down",
            "still remember the smoke from the harehills fire in 2014",
            "anniversary of the great fire in harehills",
        ],
        [
            "man jailed for life over the armley shooting",
            "guilty verdict in the armley murder trial",
            "the armley gunman was sentenced today",
        ],
        [
            "the band in harehills was on fire last night",
            "this curry from harehills set my mouth on fire",
            "parking in harehills is a dumpster fire",
        ],
    ],
)
def test_the_words_of_an_incident_are_not_an_incident(texts):
    assert not found(said(texts))


@pytest.mark.parametrize("area", [AREA, None])
def test_a_longer_name_that_one_post_puts_elsewhere_is_elsewhere_in_the_next(area):
    fire = [
        "Huge fire at Leeds Castle, we have been evacuated",
        "Smoke and flames at Leeds Castle",
        "Big fire at Leeds Castle right now",
    ]
    assert found(said(fire, after=2), area=area, trusted_authors=())
    assert not found(said("Fire at Leeds Castle, crews from Maidstone on the way", "m"), said(fire, after=2), area=area)


def test_an_event_just_after_a_long_silence_is_alerted_once():
    [event] = found(
        said(["a", "b", "c"], "x", after=-2000), said([*FIRE, "the fire in harehills is spreading"], every=1)
    )
    assert event.authors == 4


def test_a_thread_is_one_group_at_its_questions_place():
    replies = ["the school is on fire", "flames are through the roof, all the kids are out", "six engines there now"]
    [event] = found(
        said("anyone know what the sirens in harehills are?", "q"), said(replies, "r", after=3, reply_to="q0")
    )
    assert event.category == "fire" and is_at(event, HAREHILLS) and event.authors >= 3


def test_a_locals_post_that_names_no_place_counts_and_a_strangers_does_not():
    local = said("lovely evening in Armley", "l", author="ann", after=-600)
    placeless = "the house across the road is on fire, flames out of the windows"
    [event] = found(local, said(FIRE[0]), said(placeless, "p", author="ann", after=2))
    assert is_at(event, HAREHILLS)
    assert not found(local, said(FIRE[0]), said(placeless, "p", author="bob", after=2))


def test_the_position_is_the_finest_that_the_names_agree_on():
    texts = [
        "huge fire in Leeds, smoke everywhere",
        "house on fire on gaunt street, flames everywhere",
        "big fire at gaunt and tempest, the roof is burning",
    ]
    [event] = found(said(texts))
    assert is_at(event, CORNER) and event.radius_m <= 200


def test_an_event_that_only_names_the_town_is_approximate():
    [event] = found(said([text.replace("harehills", "Leeds") for text in FIRE]))
    assert event.approximate and event.radius_m > 5000


def test_two_kinds_in_one_place_are_two_events():
    events = found(said(FIRE, "f"), said([text.replace("armley", "harehills") for text in SHOOTING], "s", after=7))
    assert [event.category for event in events] == ["fire", "crime"]


def test_one_kind_in_two_places_is_two_events():
    here, there = found(
        said(FIRE, "f"),
        said([text.replace("harehills", "armley").replace("fire", "blaze") for text in FIRE], "a", after=1),
    )
    assert is_at(here, HAREHILLS) and is_at(there, ARMLEY) and here.authors == there.authors == 3


def test_a_second_fire_in_the_town_hours_later_is_news():
    again = [
        "I can see a huge fire in Leeds right now",
        "building on fire next to me in Leeds",
        "flames and smoke outside my window in Leeds",
    ]
    assert len(found(said(FIRE, "f"), said(again, "a", after=180))) == 2


def test_a_trusted_account_confirms_an_event_and_raises_no_second_one():
    update = "Crews are at a house fire in Harehills. Sadly one person has died."
    revisions = heard(said(FIRE), said(update, "t", author=BRIGADE, after=50)).revisions
    [first], [last] = alerts(revisions), latest(revisions)
    assert (first.severity, first.confirmed) == ("medium", False)
    assert (last.severity, last.confirmed, last.basis) == ("high", True, "official")


def test_two_denials_dispute_an_event_and_one_strangers_does_not():
    denials = ["false alarm in harehills, there is no fire", "no fire in harehills, it was only a drill"]
    assert not found(said(FIRE), said(denials[0], "d", after=10))[0].disputed
    last = heard(said(FIRE), said(denials, "d", after=10)).revisions[-1]
    assert last.event.disputed and last.alert and last.event.authors == 3


def test_everyday_talk_does_not_keep_an_event_open():
    talk = said(["harehills has the best bakeries", "fire up the barbecue, harehills"] * 4, "t", after=20, every=20)
    [event] = found(said(FIRE), talk)
    assert (event.status, event.posts) == ("ended", 3)


def test_a_fresh_burst_on_an_old_event_is_news():
    cuts = [
        f"{text} in harehills"
        for text in ("power is out", "no electricity right now", "blackout", "the lights just went out")
    ]
    trickle = said([f"{cuts[n % 4]} {'!' * n}" for n in range(12)], "t", after=10, every=50)
    burst = said(
        [f"{cut}, {aside}" for cut in cuts for aside in ("whole street dark", "candles out")], "b", after=600, every=1
    )
    assert len(found(said(cuts), trickle)) == 1
    old, new = found(said(cuts), trickle, burst)
    assert (old.status, new.status) == ("ended", "active")


def test_three_accounts_cannot_flood_the_desk():
    floods = [
        text.replace("harehills", place).replace("armley", place)
        for place in ("harehills", "armley", "gaunt street")
        for text in (*FIRE, *SHOOTING)
    ]
    posts = [said(text, f"p{n}", author=f"troll{n % 3}", after=n) for n, text in enumerate(floods)]
    assert 1 <= len(found(*posts)) <= 3


def test_muted_authors_and_words_count_for_nothing():
    assert not found(said(FIRE), muted_authors=("@W0", "w1"))
    step = heard(said(FIRE), muted_words=("Thick black", "terrace", "fir"))
    assert step.annotations["skipped"].to_pylist() == [None, "muted", "muted"] and not alerts(step.revisions)


def test_links_pictures_and_authors_reach_the_alert_and_a_warned_post_is_not_quoted():
    shown = said(
        FIRE[0], "a", link="https://news.example/1", picture="https://img.example/1.jpg", author_name="ann.example"
    )
    [event] = found(shown, said(FIRE[1], "b", after=1, sensitive=True))
    [example] = event.examples
    assert (example.author, example.link, example.picture) == (
        "ann.example",
        "https://news.example/1",
        "https://img.example/1.jpg",
    )
    assert event.authors == 2 and "smoke" not in f"{event.title} {event.keywords}"


@pytest.mark.parametrize("reports_after", [-6, 8])
def test_posts_with_and_without_coordinates_make_one_event(reports_after):
    [event] = found(said(FIRE, "r", after=reports_after), scene(AT_THE_FIRE, lat=HAREHILLS[0], lon=HAREHILLS[1]))
    assert event.authors >= 8


def test_with_no_area_a_towns_name_is_enough_and_one_alert_silences_no_other():
    flood = [
        "The river has burst its banks in Otley, water everywhere",
        "Bad flooding in Otley, cars are stuck",
        "Flood water is coming into houses in Otley",
    ]
    fire = [text.replace("harehills", "Leeds") for text in FIRE]
    events = alerts(run(alone(said(flood, "a"), said(fire, "b", after=70))).revisions)
    assert [event.category for event in events] == ["flood", "fire"]


BLAZE = "the wrenbury depot is on fire, flames coming out of the roof"


def test_news_of_two_addresses_is_not_two_reports_of_one_fire():
    lines = ["Fire crews called to a bin fire at Stocks Hill Bakery, Leeds", "Shed fire reported at {}, Leeds"]
    assert not found(said([lines[0], lines[1].format("Wrenbury Depot")]))
    assert found(said([lines[0], lines[1].format("Stocks Hill Bakery")]))


def test_reposts_of_one_witness_are_no_second_witness():
    reposts = [said(f"RT @w0: {BLAZE}", f"r{n}-", after=2 + n, repost_of="w0") for n in range(2)]
    assert not found(said(BLAZE), *reposts)


def test_strangers_who_agree_on_a_common_street_name_raise_nothing():
    texts = [
        "police have taped off High Street, someone's been stabbed",
        "armed police all over high street, a man has been stabbed",
        "just saw a stabbing on High Street, ambulance is here",
    ]
    assert not found(said(texts))
    assert found(said([*texts[:2], texts[2].replace("High Street", "High Street in Leeds")]))


def test_an_announced_drill_is_not_alerted_though_its_onlookers_sound_like_witnesses():
    notice = "A training exercise is taking place at Wrenbury Depot today. There is no cause for alarm."
    onlookers = said([BLAZE, "thick black smoke and firefighters at the wrenbury depot"], after=10)
    assert found(onlookers)
    assert not found(said(notice, "notice", author=BRIGADE), onlookers)


def test_a_post_whose_answers_play_along_is_a_joke():
    joke = said("BREAKING: armed riot at Stocks Hill Bakery in Leeds as the last custard slice is sold")
    answer = said("I have taken a hostage and it is a sausage roll", "a", after=1, reply_to="w0")
    other = said("police van outside stocks hill bakery, someone is being arrested", "b", after=3)
    assert found(joke, other)
    assert not found(joke, answer, other)


def test_a_rescue_is_not_lost_in_a_flood_a_few_streets_away():
    flood = [
        "burst main at the wrenbury depot, the road is flooded",
        "wrenbury depot is flooding, water up to my knees",
    ]
    rescue = [
        "there's a lad in the river behind stocks hill bakery hanging on to a branch, I've called 999",
        "fire brigade putting a boat in at stocks hill bakery, they're rescuing somebody from the river",
    ]
    assert [event.category for event in found(said(flood), said(rescue, "r", after=20))] == ["flood", "rescue"]


def test_a_witness_who_goes_on_without_naming_the_place_stays_with_the_event():
    more = said("part of the roof just went in. horrible noise", "more", author="w0", after=20)
    [event] = found(said(FIRE), more)
    assert event.posts == len(FIRE) + 1


def test_faraway_posts_are_read_only_once_a_second_one_sounds_like_the_same_thing(monkeypatch):
    read = []
    monkeypatch.setattr(members, "claim_of", lambda text: read.append(text) or claim_of(text))
    first, second = (text.replace("harehills", "Leeds") for text in FIRE[:2])
    run(alone(said([first, "The river has burst its banks in Leeds, water everywhere"])))
    assert not read
    run(alone(said([first, second])))
    assert set(read) == {first, second}


def test_one_persons_word_does_not_make_a_crowd_a_match():
    parade = "harehills is packed, drums and flags everywhere"
    match = "we are in the stands in harehills, second half just kicked off and the whole ground is singing"
    also = "GOAL! the football ground in harehills has gone wild, what a match"
    assert [event.category for event in found(said([parade, match]), sensitivity=0.9)] == ["gathering"]
    assert [event.category for event in found(said([also, match]), sensitivity=0.9)] == ["sport"]


def test_a_title_quotes_no_clause_that_leans_on_another():
    [event] = found(said(["it crashed into two cars and overturned in armley", "bad crash in armley"]))
    assert event.title == "Crash in Armley, Leeds: bad crash in armley"


def test_an_event_is_where_it_is_seen_and_not_where_it_is_heard():
    texts = ["what was that massive bang at the wrenbury depot?", "stocks hill bakery just exploded, glass everywhere"]
    assert [event.place for event in found(said(texts))] == ["Stocks Hill Bakery, Leeds"]


def test_an_authoritys_dry_notice_of_an_evacuation_is_high():
    notice = "Fire crews are at a chemical spill in Armley. Staff have been moved out of the building."
    assert [event.severity for event in found(said(notice, author=BRIGADE))] == ["high"]
