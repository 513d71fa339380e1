import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from localevents.geo.gazetteer import Gazetteer
from localevents.geo.geotagger import Geotagger
from localevents.settings import Area
from localevents.text.reading import read
from localevents.text.words import spelling
from tests.geo.tagging import annotated, is_at, last, located, table

LEEDS, PARIS, PARIS_TEXAS, ST_LOUIS = (53.8, -1.55), (48.85, 2.35), (33.66, -95.56), (38.63, -90.2)
SPRINGFIELD_ILLINOIS, SPRINGFIELD_OREGON = (39.8, -89.64), (44.05, -123.02)


def tagged(text, point, **fields):
    return {"text": text, "lat": point[0], "lon": point[1], **fields}


@pytest.mark.parametrize(
    ("text", "written", "point"),
    [
        ("Huge Fire Near Leeds Tonight", "Leeds", LEEDS),
        ("POWER CUT ACROSS ST. LOUIS, MO", "ST. LOUIS", ST_LOUIS),
        ("power cut across st. louis, mo", "st. louis", ST_LOUIS),
        ("Streets under water in Mar del Plata", "Mar del Plata", (-38.0, -57.55)),
        ("Sirens All Over New York", "New York", (40.71, -74.0)),
        ("Coast road closed in Malaga", "Malaga", (36.72, -4.42)),
        ("Pile-up just outside Paris, Texas", "Paris", PARIS_TEXAS),
        ("Pile-up just outside Paris", "Paris", PARIS),
        ("Tornado on the ground in Hope, AR", "Hope", (33.67, -93.59)),
        ("Smoke all over NYC", "NYC", (40.71, -74.0)),
        ("Shooting at LAX, terminal evacuated", "LAX", (33.94, -118.41)),
        ("Explosion at the #ChicagoMarathon", "Chicago", (41.85, -87.65)),
        ("water rising fast #leedsflood", "leeds", LEEDS),
        ("stay safe everyone #yycflood", "yyc", (51.05, -114.08)),
        ("big fire in #sanfrancisco", "sanfrancisco", (37.77, -122.42)),
        ("Leeds's city centre is flooded", "Leeds", LEEDS),
        ("Grote brand in Den Haag", "Den Haag", (52.08, 4.3)),
        ("Пожар в Москве", "Москве", (55.75, 37.62)),
        ("Взрыв над Новосибирском", "Новосибирском", (55.03, 82.93)),
        ("Ankarada deprem oldu", "Ankarada", (39.92, 32.85)),
        ("Pożar w Warszawie", "Warszawie", (52.23, 21.01)),
        ("Incendie à Nice", "Nice", (43.7, 7.27)),
        ("合肥发生火灾", "合肥", (31.86, 117.28)),
        ("انفجار في بيروت", "بيروت", (33.89, 35.5)),
        ("Orange alert for heavy rain in Kochi", "Kochi", (9.94, 76.26)),
        ("Incendio en la calle de Toledo, Madrid", "Madrid", (40.42, -3.7)),
        ("Incendio en una calle de Zaragoza", "Zaragoza", (41.65, -0.88)),
        ("Incendio in via Roma a Torino", "Torino", (45.07, 7.69)),
        ("Explosion in Frankfurt an der Oder", "Frankfurt an der Oder", (52.35, 14.55)),
        ("Huge fire in Kingston upon Thames tonight, smoke everywhere", "Kingston upon Thames", (51.41, -0.3)),
        ("Fire in Charlotte tonight", "Charlotte", (35.23, -80.84)),
        ("Shooting outside the White House, police everywhere", "White House", (38.9, -77.04)),
        ("Взрыв в Нижнем Новгороде", "Нижнем Новгороде", (56.33, 44.0)),
        ("Пожар в Ростове-на-Дону", "Ростове-на-Дону", (47.23, 39.72)),
        ("Вибухи у Києві", "Києві", (50.45, 30.52)),
        ("Вибухи у Дніпрі", "Дніпрі", (48.47, 35.04)),
        ("Požár v Praze", "Praze", (50.09, 14.42)),
        ("Pożar w Łodzi", "Łodzi", (51.77, 19.47)),
        ("Potres u Zagrebu", "Zagrebu", (45.81, 15.98)),
        ("Tulipalo Tampereella", "Tampereella", (61.5, 23.79)),
        ("Räjähdys Helsingissä", "Helsingissä", (60.17, 24.94)),
        ("حريق كبير بالقاهرة", "بالقاهرة", (30.06, 31.25)),
        ("שריפה גדולה בחיפה", "בחיפה", (32.81, 35.0)),
        ("대구에 지진", "대구에", (35.87, 128.59)),
        ("부산에서 큰 화재가 발생했다", "부산에서", (35.1, 129.03)),
        ("渋谷で火事", "渋谷", (35.66, 139.71)),
        ("آتش سوزی در تهران", "تهران", (35.69, 51.42)),
        ("Φωτιά στη Θεσσαλονίκη", "Θεσσαλονίκη", (40.64, 22.93)),
        ("ไฟไหม้ที่เชียงใหม่", "เชียงใหม่", (18.79, 98.98)),
    ],
)
def test_a_report_is_placed_by_the_name_in_it(text, written, point):
    result = last(text)
    assert (result.places[0].text, result.origin) == (written, "text")
    assert is_at(result, point)


@pytest.mark.parametrize(
    "text",
    [
        "ok so I am reading a nice book",
        "Michael Jordan was the best",
        "Charlotte is so annoying",
        "Coffee with Belinda, our Barista",
        "Crash on London Road",
        "Crash at Dallas & Light St",
        "Accident boulevard de Sébastopol",
        "Incendie rue de Strasbourg",
        "Incidente in corso Buenos Aires",
        "Atropello en C/ Valencia 30",
        "Incêndio na Av. Brigadeiro Faria Lima",
        "Пожар на ул. Бабушкина",
        "南京东路发生火灾",
        "Prayers for Madison and her family after the crash",
        "Thoughts with Charlotte and her kids after the fire",
        "Orange warning issued, trees down",
        "Fire! thanks @visit-leeds.bsky.social, see leeds-live.co.uk/news or bradford.gov.uk :leeds:",
        "was that an #earthquake",
        "thanks @london see http://paris.example/leeds",
        "",
    ],
)
def test_words_that_only_look_like_places_are_none(text):
    result = last(text)
    assert (result.places, result.origin) == ([], None)


@pytest.mark.parametrize(
    "text",
    [
        "Fire in Springfield",
        "Floods hit Leeds, Lyon and Osaka",
        "Fire in Leeds, Ohio",
        "Landslide in Qxzv, Washington",
        "my cousin is from Chicago lol",
        "Fire at Lincoln Center",
        "Flooding in upstate New York",
        "Wildfire in eastern Washington",
        "Incêndio no interior de São Paulo",
        "Outage hits the White House press office",
        "Kremlin denies the explosion",
    ],
)
def test_doubt_gives_no_town(text):
    result = last(text)
    assert result.precision_m is None or result.precision_m > 100_000


@pytest.mark.parametrize(
    ("text", "mapped", "unmapped"),
    [
        ("Incendie rue de Strasbourg ce soir", [], [("rue de Strasbourg", "street")]),
        ("Water over N. Otter Creek Rd near I-45", [], [("N. Otter Creek Rd", "street"), ("I-45", "route")]),
        ("#RE7 endet in Kiel Hbf", ["Kiel Hbf"], [("RE7", "route")]),
        ("Unfall in der Otto-Lind-Straße", [], [("Otto-Lind-Straße", "street")]),
        ("حريق في مستشفى الزيتونة", [], [("مستشفى الزيتونة", "venue")]),
        ("A 5 minute walk down the street, I think ＃walk", [], []),
    ],
)
def test_names_that_no_map_has_are_listed_apart(text, mapped, unmapped):
    result = last(text)
    assert [place.text for place in result.places] == mapped
    assert [(name.text, name.kind) for name in result.unmapped] == unmapped


@given(st.lists(st.sampled_from(["rue", "de", "Hbf", "A", "7", "＃", "#", "Köln", "شارع", " ", ".", "-", "&#35;"])))
def test_every_listed_name_is_in_the_text(pieces):
    text = "".join(pieces)
    result = last(text)
    assert all(name.text and name.text in text for name in result.places + result.unmapped)


def test_a_country_is_named_but_is_no_position():
    for result in annotated(*["Heatwave across France this week"] * 200):
        assert [place.name for place in result.places] == ["France"]
        assert result.origin is None


def test_a_city_state_is_a_position_and_a_state_a_coarse_one():
    assert is_at(last("Thick smoke and haze in Singapore"), (1.35, 103.82))
    assert last("Wildfires in Oregon").precision_m > 200_000


def test_the_finest_of_nested_places_wins_and_a_dateline_does_not():
    assert is_at(last("Gas explosion in England: houses down in Leeds"), LEEDS)
    assert is_at(last("LONDON (Reuters) - Explosion rocks Leeds"), LEEDS)


def test_unresolved_posts_pile_up_nowhere():
    assert {result.latitude for result in annotated(*(f"Fire in Qxzv{n}" for n in range(2000)))} == {None}


def test_zero_zero_is_no_position_but_the_meridian_is():
    *at_sea, greenwich = annotated(tagged("Fire in Leeds", (0, 0)), tagged("hello", (0, 0)), tagged("hi", (51.48, 0)))
    assert is_at(at_sea[0], LEEDS)
    assert [result.origin for result in at_sea] == ["text", None]
    assert (greenwich.latitude, greenwich.longitude, greenwich.origin) == (51.48, 0, "coordinates")


def test_an_exact_point_outranks_the_text_and_a_box_is_city_level():
    exact, boxed = annotated(tagged("Fire in Paris", LEEDS), tagged("hi", LEEDS, precision_m=9000))
    assert (exact.latitude, exact.origin, exact.precision_m) == (LEEDS[0], "coordinates", 30)
    assert (boxed.latitude, boxed.origin, boxed.precision_m) == (LEEDS[0], "place", 9000)


def test_a_post_made_at_a_place_is_told_from_one_about_it():
    texts = ["Fire in Leeds", "Terrible explosion in Tokyo", "Snow in Leeds and in Tokyo", "Flying to Tokyo", "Fire!"]
    posts = [tagged(text, LEEDS) for text in texts]
    assert located(Geotagger(Gazetteer.shipped()), table(posts)).elsewhere.tolist() == [
        False,
        True,
        False,
        False,
        False,
    ]
    assert [place.relation for place in last(posts[2]).places] == ["at", "about"]


def test_the_users_area_settles_a_name():
    assert is_at(last("Fire in Springfield", area=Area(*SPRINGFIELD_OREGON, 30_000)), SPRINGFIELD_OREGON)


def test_the_authors_earlier_position_settles_a_name():
    earlier = tagged("good morning", SPRINGFIELD_OREGON, author="ann")
    assert is_at(last(earlier, {"text": "Fire in Springfield", "author": "ann"}), SPRINGFIELD_OREGON)
    assert not is_at(last(earlier, {"text": "Fire in Springfield", "author": "bob"}), SPRINGFIELD_ILLINOIS)


def test_recent_posts_with_the_same_words_settle_a_name_for_a_while():
    posts = "Warehouse blaze in Paris, Texas, firefighters injured", "Firefighters injured at warehouse blaze in Paris"
    assert is_at(last(*posts), PARIS_TEXAS)
    assert is_at(last(*posts, hours=[0, 24]), PARIS)
    assert is_at(last(posts[0], "Protest in Paris"), PARIS)


def test_a_report_that_names_only_the_country_follows_those_that_name_the_town():
    exact = ["Refinery explosion in Tarragona, Spain, firefighters on scene"] * 2
    result = last(*exact, "Refinery explosion in Spain")
    assert result.origin == "learned"
    assert is_at(result, (41.12, 1.25))
    assert last(*exact, "Snowstorm closes roads in Spain").origin is None


def test_a_name_shared_by_a_city_and_its_state_follows_reports_from_that_state():
    exact, vague = ["Refinery explosion in Rimouski, firefighters on scene"] * 2, "Refinery explosion in Quebec"
    assert is_at(last(*exact, vague), (48.45, -68.52))


def test_recent_reports_with_the_same_words_point_to_their_country():
    earlier, text = "Flash flooding in Marikina, evacuation ordered #bahaalert", "flooding in San Juan #bahaalert"
    assert is_at(last(earlier, text), (14.6, 121.03), 300_000)
    assert not is_at(last(text), (14.6, 121.03), 300_000)


def test_venues_are_learned_from_check_ins():
    check_ins = [tagged("Lunch (@ Copper Kettle Hall)", LEEDS), tagged("I'm at Copper Kettle Hall (Leeds)", LEEDS)]
    result = last(*check_ins, "Smoke pouring out of Copper Kettle Hall")
    assert result.origin == "learned"
    assert is_at(result, LEEDS, 100)
    assert last(check_ins[0], "Smoke pouring out of Copper Kettle Hall").origin is None


def test_neither_a_chain_nor_one_persons_word_is_a_venue():
    chain = [tagged("@ Copper Kettle Hall", point) for point in (LEEDS, LEEDS, PARIS)]
    alone = [tagged("@ Copper Kettle Hall", LEEDS, author="ann")] * 5
    assert [last(*earlier, "Fire at Copper Kettle Hall").origin for earlier in (chain, alone)] == [None, None]


def test_a_hashtag_is_learned_from_reports_and_forgotten():
    posts = [*["Huge fire in Leeds #kirkgateblaze2"] * 3, "can see it from here #kirkgateblaze2"]
    assert is_at(last(*posts), LEEDS)
    assert last(*posts, hours=[0, 0, 0, 12]).origin is None


def test_a_profile_is_the_last_resort_and_coarse():
    texts = ["Loud bang just now", "Fire in Paris", "Heatwave across France"]
    silent, named, abroad = annotated(*({"text": text, "profile_location": "Leeds, UK"} for text in texts))
    assert (silent.origin, silent.precision_m, named.origin, abroad.origin) == ("profile", 25_000, "text", None)
    assert is_at(silent, LEEDS)
    assert last({"text": "Loud bang", "profile_location": "somewhere nice"}).origin is None


def test_the_words_of_a_place_name_are_marked():
    posts = table(["Streets under water in Mar del Plata today"])
    marked = np.flatnonzero(located(Geotagger(Gazetteer.shipped()), posts).in_place_name)
    assert [spelling(read(posts["text"]).words, word) for word in marked] == ["Mar", "del", "Plata"]


PIECES = [
    "Fire in",
    "Paris",
    ", Texas",
    "Springfield",
    "#leedsfire",
    "@ Copper Hall",
    "warehouse blaze",
    "&",
    "東京",
    ".",
]
POSTS = st.lists(
    st.fixed_dictionaries(
        {
            "text": st.lists(st.sampled_from(PIECES) | st.text(max_size=6), max_size=8).map(" ".join),
            "author": st.sampled_from(["ann", "bob", "cy", None]),
            "profile_location": st.sampled_from(["Leeds", "", None]),
        }
    ).flatmap(lambda post: st.sampled_from([post, post | {"lat": 33.66, "lon": -95.56}])),
    min_size=1,
    max_size=12,
)


@given(POSTS, st.integers(0, 12))
def test_batches_and_a_restart_change_nothing(posts, cut):
    posts = table(posts)
    whole, before, after = (Geotagger(Gazetteer.shipped()) for _ in range(3))
    expected, first = located(whole, posts), located(before, posts[:cut])
    for name, array in before.state.items():
        after.state[name][...] = array
    for column, *parts in zip(expected, first, located(after, posts[cut:]), strict=True):
        np.testing.assert_array_equal(column, np.concatenate(parts))
    assert all(after.state[name].tobytes() == array.tobytes() for name, array in whole.state.items())


def test_without_learning_the_state_stays_empty():
    geotagger = Geotagger(Gazetteer.shipped())
    located(geotagger, table([tagged("@ Copper Hall", LEEDS), "Warehouse blaze in Paris, Texas"]), learn=False)
    assert not any(array.view(np.uint8).any() for array in geotagger.state.values())
