import gzip
import json
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from localevents.classify.model import load_model, refit
from localevents.classify.reading import read_labelled_clusters
from localevents.cli.app import app
from localevents.records import UserError

FIRE = [
    "Big fire at the bakery on Mill Lane, smoke pouring out",
    "three fire engines outside and the roof is burning",
    "can see the flames from my flat, hope everyone got out",
    "Mill Lane closed, thick smoke, firefighters everywhere",
]
CHATTER = ["I need a haircut", "happy birthday sis, love you", "why is maths so hard", "pasta again tonight lol"]
TELEVISION = [
    "this episode is so good, watching it on the sofa",
    "can't believe the finale ended with that fire",
    "best season of this show so far",
    "who else is watching the finale tonight",
]
CONGRESS = [
    "Volle zaal bij de start van het congres over wonen #woondag http://t.co/a",
    "Sterke presentatie van de wethouder op #woondag",
    "Nu een workshop over huurbeleid #woondag http://t.co/b",
]
DUTCH_CHATTER = ["@kim haha ja echt he", "ik heb zo'n honger", "@bas slaap lekker, tot morgen"]


def cluster(texts, id="c", **fields):
    posts = [
        {"time": f"2024-05-01T10:{3 * n:02}:00Z", "author": f"a{n}", "lat": 52 + n / 5000, "lon": 5.0, "text": text}
        for n, text in enumerate(texts)
    ]
    return {"id": id, "posts": posts} | fields


def lines(*records):
    return "".join(f"{record if isinstance(record, str) else json.dumps(record)}\n" for record in records)


def classify(content, *options):
    result = CliRunner().invoke(app, ["classify", "-", *map(str, options)], content, catch_exceptions=False)
    return [json.loads(line) for line in result.stdout.splitlines()], result.stderr


def test_events_are_told_from_talk_in_english_and_dutch():
    groups = [FIRE, CHATTER, TELEVISION, CONGRESS, DUTCH_CHATTER]
    rows, summary = classify(lines(*(cluster(texts, id) for id, texts in enumerate(groups))))
    assert [(row["id"], row["is_event"]) for row in rows] == list(enumerate([True, False, False, True, False]))
    assert [rows[0]["category"], rows[3]["category"]] == ["fire", "gathering"]
    assert list(rows[0]) == ["id", "score", "is_event", "category"]
    assert "5 classified: 2 as events" in summary


def test_texts_alone_are_enough():
    rows, _ = classify(lines({"posts": FIRE}, {"posts": [{"text": text} for text in CHATTER]}))
    assert [row["is_event"] for row in rows] == [True, False]


def test_a_verdict_depends_on_neither_order_nor_neighbours_nor_packing():
    shuffled = cluster(FIRE)
    random.Random(1).shuffle(shuffled["posts"])
    [alone], _ = classify(lines(cluster(FIRE)))
    packed = gzip.compress(lines(cluster(CHATTER), "", shuffled).replace("\n", "\r\n").encode("utf-16"))
    assert classify(packed)[0][1] == alone


def test_a_bad_line_or_post_costs_only_itself():
    spoiled = cluster(FIRE)
    spoiled["posts"].append({"text": "x", "lat": 99, "lon": 0})
    rows, messages = classify(lines("{oops", {"id": "empty", "posts": []}, "[1]", spoiled, cluster(FIRE)))
    assert [row.get("line") for row in rows] == [1, 2, 3, None, None]
    assert rows[1]["id"] == "empty" and rows[3] == rows[4]
    assert "a JSON array" in rows[2]["error"]
    assert "Line 4: post 5: lat is not between" in messages


def test_a_file_of_posts_is_refused_with_an_example():
    with pytest.raises(UserError, match="No line is a cluster"):
        classify(lines({"text": "hello"}))


@given(st.lists(st.text(max_size=30), min_size=1, max_size=5))
def test_any_texts_get_a_probability(texts):
    [row], _ = classify(lines(cluster(texts)))
    assert 0 <= row["score"] <= 1 and row["is_event"] == (row["score"] >= 0.5)


def test_refitting_learns_what_the_user_counts_as_an_event(tmp_path):
    examples = [cluster(TELEVISION[n:] + TELEVISION[: n // 2], label="event") for n in range(5)]
    examples += [cluster(texts[n:], label="none") for texts in (CHATTER, DUTCH_CHATTER) for n in range(3)]
    (tmp_path / "labelled").write_text(lines(*examples))
    np.savez(tmp_path / "model.npz", **refit(*read_labelled_clusters(tmp_path / "labelled")).arrays())
    viewers = ["watching the new episode", "this show is the best", "what a season finale"]
    unseen = lines(cluster(viewers), cluster(["I need a nap", "love you mum", "so hungry lol"]))
    assert [row["is_event"] for row in classify(unseen)[0]] == [False, False]
    assert [row["is_event"] for row in classify(unseen, "--model", tmp_path / "model.npz")[0]] == [True, False]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lines(cluster(FIRE)), "line 1: the label is missing"),
        (lines(cluster(FIRE, label=True), cluster(FIRE, label="nope")), "line 2: the label 'nope' is unknown"),
        (lines("{oops"), "line 1: not valid JSON"),
        ("", "holds no clusters"),
        (lines(cluster(FIRE, label=1), cluster(CHATTER, label=False)), "but there are 1 and 1"),
    ],
)
def test_faults_in_labelled_clusters_are_named(tmp_path, content, message):
    (tmp_path / "labelled").write_text(content)
    with pytest.raises(UserError, match=message):
        refit(*read_labelled_clusters(tmp_path / "labelled"))


def test_another_kind_of_file_is_no_model(tmp_path):
    np.savez(tmp_path / "other.npz", weights=np.zeros(3))
    with pytest.raises(UserError, match="not a cluster model"):
        load_model(str(tmp_path / "other.npz"))
