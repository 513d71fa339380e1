"""The texts that the models are fitted on. No post of a truth file is among them, and none of a validation set."""

import gzip
import html
import json
import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from scripts import TRUTH

WRITTEN = Path(__file__).parent / "written"
# The streams with planted events share their background with new-jersey-sandy, so they add nothing.
STREAM_SAMPLES = {
    "netherlands-march": 9000, "hefei": 7000, "new-jersey-sandy": 9000, "houston-harvey": 3500, "london": 1200,
}  # fmt: skip
INCIDENTS_IN_UNTAGGED_STREAM = {
    "2013_boston_bombings", "2013_glasgow_helicopter_crash", "2013_west_texas_explosion", "2013_spain_train_crash",
    "2013_colorado_floods", "2013_bohol_earthquake", "2013_brazil_nightclub_fire", "2013_singapore_haze",
}  # fmt: skip
CATEGORY_OF_HAZARD = {
    "floods": "flood", "typhoon": "storm", "tornado": "storm", "earthquake": "earthquake", "collapse": "other",
    "wildfire": "fire",
}  # fmt: skip
# The languages of UMSAB that come from TASS and Sentipolc, which are not for commercial use.
NON_COMMERCIAL = ("spanish", "italian")
POSTS_PER_CRISIS, UNRELATED_POSTS = 400, 6000
PLACES_PER_POST = 3

_MARKUP = re.compile(r"https?://\S+|^RT\b|@\w+:?|[#\0]|网页链接")
_WORD = re.compile(r"\w+")


class Labelled(NamedTuple):
    text: str
    label: str
    category: str | None = None


class Corpus(NamedTuple):
    posts: list[Labelled]  # model-written, by kind and category
    keywords: list[Labelled]  # model-written, by category
    moods: list[Labelled]  # model-written posts, by emotion or sentiment
    mood_words: list[Labelled]
    crises: list[Labelled]  # CrisisLex posts about an incident
    unrelated: list[str]  # CrisisLex posts about none
    semeval: list[Labelled]
    umsab: list[Labelled]
    streams: list[str]  # unlabelled


def load_corpus(data: Path) -> Corpus:
    held_out = {plain(post["text"]) for path in TRUTH.glob("*.jsonl") for post in _posts_in_truth(data, path)}
    held_out |= {plain(row["text"]) for row in rows(data / "sentiment/tweeteval-val.jsonl.gz")}
    held_out |= {plain(row["text"]) for row in rows(data / "sentiment/umsab.jsonl.gz") if row["split"] != "train"}
    clusters = rows(data / "clusters/netherlands-march.jsonl.gz")
    held_out |= {plain(post["text"]) for cluster in clusters for post in cluster["posts"]}

    def usable(name: str) -> list[dict[str, Any]]:
        distinct = {plain(row["text"]): row for row in rows(data / f"{name}.jsonl.gz")}
        kept = [row for text, row in distinct.items() if text and text not in held_out]
        random.Random(0).shuffle(kept)
        return kept

    crisis_posts = [p for p in usable("topics/crisislex") if p["crisis"].lower() not in INCIDENTS_IN_UNTAGGED_STREAM]
    return Corpus(
        posts=list(_written_posts()),
        keywords=_words(WRITTEN / "keywords.txt"),
        moods=list(_sections(WRITTEN / "moods.txt")),
        mood_words=_words(WRITTEN / "mood_words.txt"),
        crises=_incident_posts([post for post in crisis_posts if post["related"]]),
        unrelated=[post["text"] for post in crisis_posts if not post["related"]][:UNRELATED_POSTS],
        semeval=[Labelled(row["text"], row["label"]) for row in usable("sentiment/semeval-train")],
        umsab=[
            Labelled(row["text"], row["label"])
            for row in usable("sentiment/umsab")
            if row["language"] not in NON_COMMERCIAL
        ],
        streams=[post["text"] for name, size in STREAM_SAMPLES.items() for post in usable(f"streams/{name}")[:size]],
    )


def rows(path: Path) -> list[dict[str, Any]]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def plain(text: str) -> str:
    """A post as MiniLM should see it: no links, mentions or hash signs."""
    return " ".join(_MARKUP.sub(" ", html.unescape(text)).split())


def _posts_in_truth(data: Path, truth: Path) -> list[dict[str, Any]]:
    ids = {post_id for record in rows(truth) for post_id in record["post_ids"]}
    return [post for post in rows(data / "streams" / f"{truth.name}.gz") if post["id"] in ids]


def _sections(path: Path) -> Iterator[Labelled]:
    """A line "# label [category]" heads the lines below it."""
    heading: list[str] = []
    for line in path.read_text(encoding="utf-8").splitlines():
        if line.startswith("# "):
            heading = line.split()[1:]
        else:
            yield Labelled(line, *heading)


def _written_posts() -> Iterator[Labelled]:
    """A post with "{place}" is filled in several times, so that a name comes to say nothing either way."""
    places, sample = (WRITTEN / "places.txt").read_text(encoding="utf-8").splitlines(), random.Random(0).sample
    for path in sorted((WRITTEN / "posts").glob("*.txt")):
        for post in _sections(path):
            texts = (post.text.replace("{place}", place) for place in sample(places, PLACES_PER_POST))
            yield from (post._replace(text=text) for text in dict.fromkeys(texts))


def _words(path: Path) -> list[Labelled]:
    return [Labelled(word, line.label) for line in _sections(path) for word in line.text.split()]


def _incident_posts(posts: list[dict[str, Any]]) -> list[Labelled]:
    by_crisis = defaultdict(list)
    for post in posts:
        by_crisis[post["crisis"].lower()].append(post)
    labelled = []
    for members in by_crisis.values():
        names = _names(members)
        for post in sorted(members, key=lambda post: post["source"] in ("Outsiders", None))[:POSTS_PER_CRISIS]:
            text = re.sub(
                r"#?(\w+)", lambda word, names=names: "" if word[1].lower() in names else word[0], post["text"]
            )
            kind = "witness" if post["source"] == "Eyewitness" else "news"
            labelled.append(Labelled(text, kind, CATEGORY_OF_HAZARD[post["kind"]]))
    return labelled


def _names(posts: list[dict[str, Any]]) -> set[str]:
    """An incident's own names and hashtags, which must not come to mean its hazard."""
    written = Counter(word for post in posts for word in re.findall(r"#?\w+", post["text"]))
    anyhow = Counter(word.lower() for post in posts for word in _WORD.findall(post["text"]))
    hazards = {word.text for word in _words(WRITTEN / "keywords.txt")}
    return (
        {word for word, count in anyhow.items() if count >= 10 and written[word] < 0.25 * count} - hazards - {"i", "rt"}
    )
