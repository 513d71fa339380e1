from datetime import timedelta

import pyarrow as pa
import pytest

from localevents.columns import post_table
from localevents.geo.gazetteer import Gazetteer
from localevents.pipeline.pipeline import Pipeline
from localevents.records import Post
from localevents.settings import DetectionSettings
from localevents.simulation.city import MONDAY, simulate
from localevents.store.connecting import connect
from tests.topics.stories import FIRE, FIRE_AT, MEME, burst


@pytest.fixture(scope="session")
def stream():
    """Three days of untagged chatter, with a fire, a meme, spam, a monologue and a ritual. Ids name what they are."""
    background = simulate(11, posts_a_day=2500, days=3, events=0, decoys=0, tagged=0).posts
    spam = [f"WIN a free phone, claim your prize now https://example.org/{n} #giveaway" for n in range(30)]
    monologue = [f"the zeppelin model kit, step {word}" for word in "abcdefghijklmnopqrst"]
    ritual = [f"{word} time for the lunchtime sudoku club" for word in ("yay", "ok", "finally", "right", "ah", "so")]
    posts = [
        *burst("fire", FIRE * 3, FIRE_AT, minutes=80),
        *burst("meme", MEME, MONDAY + timedelta(hours=40)),
        *burst("spam", spam, MONDAY + timedelta(hours=34)),
        *burst("monologue", monologue, MONDAY + timedelta(hours=37), author="talker"),
        *(post for day in range(3) for post in burst(f"ritual{day}", ritual * 2, MONDAY + timedelta(day, hours=12))),
    ]
    return pa.concat_tables([background, post_table(posts)]).sort_by("time")


@pytest.fixture(scope="session")
def store(tmp_path_factory):
    def make(posts):
        if not isinstance(posts, pa.Table):
            posts = post_table([Post(id=text, time=MONDAY, text=text) for text in posts])
        path = tmp_path_factory.mktemp("topics") / "posts.duckdb"
        with Pipeline(path, DetectionSettings(), Gazetteer.shipped()) as pipeline:
            pipeline.append(posts).result()
        return connect(path)

    return make


@pytest.fixture(scope="session")
def reader(store, stream):
    return store(stream)
