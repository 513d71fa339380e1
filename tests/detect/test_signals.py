"""Each signal, and each rule about voices, in a scene that needs it."""

from datetime import timedelta

import numpy as np
from msgspec.structs import replace

from localevents.detect.annotation import Annotator
from localevents.detect.candidates import BY_CONCEPT, BY_PLACE, BY_WORD
from localevents.detect.features import FEATURES
from localevents.detect.funnel import Funnel
from localevents.detect.scales import CITY, CORNER
from localevents.detect.window import POSTS
from localevents.settings import DetectionSettings
from tests.detect.scenes import FIRE, NOON, alerts, alone, gazetteer, in_city, run, scene

EVERYDAY = [
    "having some tea",
    "on my way",
    "what a day",
    "back at work",
    "time for lunch",
    "so tired now",
    "nice to see you",
]


def seen(posts, name="w"):
    """A scene's posts as the window holds them, and the clusters that they tripped, with their features."""
    funnel, ids = Funnel(), posts["id"].to_pylist()
    own = [seq for seq, id_ in enumerate(ids) if id_.startswith(name)]
    clusters, features = [], []
    for annotated in Annotator(gazetteer(), DetectionSettings()).run(posts):
        for chunk in funnel.run(annotated):
            tripped = np.isin(funnel.window.posts["seq"][chunk.candidates["post"] % POSTS], own)
            clusters.append(chunk.candidates[tripped])
            features.append(chunk.features[tripped].view(FEATURES)[:, 0])
    held = funnel.window.posts[1 : funnel.window.ends["posts"][0]]
    return held[np.isin(held["seq"], own)], np.concatenate(clusters), np.concatenate(features)


def test_a_crowd_that_says_nothing_special_trips_the_activity_signal():
    _, clusters, features = seen(in_city(scene(EVERYDAY, count=30, every_s=20, across_m=700)))
    assert features["cell_activity"].max() > 2
    assert (clusters["scale"][clusters["by"] == BY_PLACE] > CORNER).any()


def test_the_voronoi_signal_sees_a_crowd_and_says_so():
    crowd = in_city(scene([f"{text} {n}" for n in range(5) for text in FIRE], every_s=10))
    posts, _, features = seen(crowd)
    assert posts["voronoi_voices"][-1] > 3 * posts["voronoi_usual"][-1] and features["voronoi"].max() > 1
    assert "voronoi" not in alerts(run(alone(scene(FIRE))).revisions)[0].signals


def test_the_mood_signal_tells_gloom_from_the_usual_mood():
    gloom = [
        "this is horrible, I am terrified",
        "awful, so scared and angry",
        "I hate this, it is terrible",
        "so sad and afraid",
    ]
    gloomy, usual = (
        seen(in_city(scene(texts, count=12, lat=53.8, lon=-1.55)))[0]["mood"][-1].max() for texts in (gloom, EVERYDAY)
    )
    assert gloomy > 4 > usual


def test_a_rare_word_trips_the_word_signal():
    _, clusters, features = seen(in_city(scene([f"{text} #zorbfest" for text in EVERYDAY], across_m=500, every_s=300)))
    assert BY_WORD in clusters["by"] and features["theme"].max() > 2


def test_witnesses_who_share_no_word_trip_on_what_they_tell_of():
    texts = ["thick black smoke over the street", "huge flames", "fire engines everywhere", "the factory is burning"]
    assert BY_CONCEPT in seen(in_city(scene(texts, across_m=1500)))[1]["by"]


def test_a_coordinate_that_everyday_talk_shares_is_a_whole_town():
    talk = scene(EVERYDAY, "t", at=NOON - timedelta(hours=20), count=120, every_s=590, across_m=0)
    assert (seen(alone(talk, scene(FIRE, across_m=0)))[0]["scale"] == CITY).all()
    [event] = alerts(run(alone(talk, scene([f"{text} {n}" for n in "abc" for text in FIRE], across_m=0))).revisions)
    assert event.approximate and event.radius_m > 10_000


def test_a_copy_counts_for_less_than_its_original():
    assert seen(alone(scene(FIRE[:1], count=2)))[0]["weight"].tolist() == [1, np.float32(0.4)]


def test_an_account_that_keeps_repeating_itself_is_hardly_a_voice():
    jobs = [
        f"Hiring now: warehouse operative, forklift licence required, vacancy {chr(97 + n % 26) * 2}{chr(97 + n // 26)}"
        for n in range(60)
    ]
    assert seen(alone(scene(jobs, author="jobs", every_s=900)))[0]["weight"][-1] < 0.1


def test_one_person_in_several_spellings_is_one_voice():
    posts = [
        replace(post, author=name)
        for post, name in zip(scene(FIRE), ["bob", "Bob", "@bob", "BOB", " bob", "@Bob"], strict=True)
    ]
    assert alerts(run(alone(posts)).revisions) == []


def test_one_account_cannot_push_other_peoples_posts_out_of_the_window():
    noise = scene(["blah " * 400], "n", lat=-30, lon=140, count=20_000, every_s=0.03, author="noisy")
    [event] = alerts(run(alone(scene(FIRE[:4], every_s=200), noise)).revisions)
    assert event.started_at == NOON
