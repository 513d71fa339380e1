from collections import Counter
from typing import get_args

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from localevents.columns import POST_SCHEMA
from localevents.geo.distance import metres
from localevents.records import UserError
from localevents.simulation.city import LEEDS, simulate
from localevents.simulation.planting import plant
from localevents.simulation.scripts import DecoyKind, decoy_scripts, event_scripts
from localevents.simulation.world import Town
from localevents.text.table import TABLE_CATEGORIES


def members(city, record):
    ids = set(record["post_ids"])
    return [post for post in city.posts.to_pylist() if post["id"] in ids]


def test_a_seed_repeats_and_another_differs():
    assert simulate(1, posts_a_day=300) == simulate(1, posts_a_day=300)
    assert simulate(1, posts_a_day=300).posts != simulate(2, posts_a_day=300).posts


@settings(max_examples=12)
@given(
    seed=st.integers(0, 1000),
    posts_a_day=st.sampled_from([0, 20, 400]),
    days=st.sampled_from([0.02, 1, 2.5]),
    tagged=st.sampled_from([0, 0.3, 1]),
    authors=st.booleans(),
    town=st.sampled_from([LEEDS, Town("Labasa", -16.43, 179.99)]),
)
def test_any_city_is_a_valid_stream_in_replay_order(seed, posts_a_day, days, tagged, authors, town):
    city = simulate(seed, posts_a_day=posts_a_day, days=days, tagged=tagged, authors=authors, town=town, decoys=6)
    posts = city.posts.to_pylist()
    assert city.posts.schema == POST_SCHEMA
    assert posts == sorted(posts, key=lambda post: (post["time"], len(post["id"]), post["id"]))
    ids = {post["id"] for post in posts}
    assert len(ids) == len(posts)
    assert all(set(record["post_ids"]) <= ids for record in city.truth)
    assert all((post["author"] is not None) == authors for post in posts)
    assert all(post["lon"] is None or (tagged and abs(post["lon"]) <= 180) for post in posts)


def test_nights_are_quiet_and_a_few_people_post_most():
    posts = simulate(3, events=0, decoys=0).posts.to_pylist()
    hours = Counter(post["time"].hour for post in posts)
    assert hours[20] > 5 * hours[3]
    counts = sorted(Counter(post["author"] for post in posts).values(), reverse=True)
    assert sum(counts[: len(counts) // 10]) > 0.35 * len(posts)
    assert sum((post["lat"], post["lon"]) == LEEDS[1:] for post in posts) > 50


def test_every_script_plays_with_its_slots_filled_and_its_witnesses_in_range():
    city = simulate(4, posts_a_day=600, events=event_scripts(), decoys=decoy_scripts(), witnesses=20)
    posts = {post["id"]: post for post in city.posts.to_pylist()}
    assert not [post["text"] for post in posts.values() if "{" in post["text"]]
    for event in (record for record in city.truth if "category" in record):
        seen = [posts[post_id] for post_id in event["post_ids"]]
        away = [metres(post["lat"], post["lon"], event["latitude"], event["longitude"]) for post in seen]
        assert np.median(away) <= event["radius_m"], event["name"]


def test_a_monologue_has_one_author_and_a_routine_returns_daily():
    scripts = [next(script for script in decoy_scripts() if script.decoy == kind) for kind in ("monologue", "routine")]
    city = simulate(5, posts_a_day=300, days=4, events=0, decoys=scripts)
    monologue, routine = (members(city, record) for record in city.truth)
    assert len({post["author"] for post in monologue}) == 1
    assert len({post["time"].date() for post in routine}) == 4


def test_untagged_witnesses_name_the_town():
    city = simulate(6, posts_a_day=300, tagged=0, events=1, decoys=0, witnesses=40)
    seen = members(city, city.truth[0])
    assert sum("Leeds" in post["text"] for post in seen) > len(seen) / 3


def test_planting_keeps_the_background_and_needs_somewhere_to_plant():
    background = simulate(7, posts_a_day=300, events=0, decoys=0).posts
    planted = plant(background, 1, events=3, decoys=0)
    added = {post_id for record in planted.truth for post_id in record["post_ids"]}
    assert [post for post in planted.posts.to_pylist() if post["id"] not in added] == background.to_pylist()
    with pytest.raises(UserError, match="no coordinates"):
        plant(simulate(7, posts_a_day=50, tagged=0).posts, 1)


def test_scripts_cover_every_category_and_kind_of_decoy():
    assert {script.category for script in event_scripts()} == set(TABLE_CATEGORIES)
    assert {script.decoy for script in decoy_scripts()} == set(get_args(DecoyKind))
