"""Damaged input gives posts, rejections or a message: never another exception. FUZZ_ROUNDS=2000 searches longer."""

import json
import os
import random
from contextlib import suppress

import pytest

from localevents.columns import POST_SCHEMA
from localevents.records import UserError
from localevents.sources.files.feeds import parse_feed
from localevents.sources.files.posts import FilePosts
from localevents.sources.formats.jsonlines import parse_lines
from localevents.sources.formats.native import parse_body
from tests import forms

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 12))
POSTS = [
    {"id": str(n), "time": f"2015-03-27T08:39:2{n}Z", "author": "77", "lat": 52.37, "lon": 4.89, "text": text}
    for n, text in enumerate(["Power is out", 'A "quote",\nand a line', "停电了 😀", "café & <b>"], 1)
]
SPLINTERS = [
    *(bytes([byte]) for byte in b'"\\,;:{}[]\n\r\t\x00\xff-'),
    *(b"null", b"true", b"NaN", b"1e999", b"9" * 40, b"\\ud83d", b"\xef\xbb\xbf", b"[" * 3000, b'""', b"[]", b"{}"),
]
VALUES = [None, True, -1, 1e308, 10**30, "", " ", "\ud83d", "9999-12-31T23:59:59-23:00", [], [[]], [0], {}, {"a": []}]


def with_bytes_damaged(content, chance):
    for _ in range(chance.randint(1, 3)):
        start, other = chance.randrange(len(content) + 1), chance.randrange(len(content) + 1)
        patch = chance.choice([b"", chance.choice(SPLINTERS), chance.randbytes(1), content[other : other + 20]])
        content = content[:start] + patch + content[start + chance.choice([0, 1, 1, 1, 8, len(content)]) :]
    return content


def with_values_damaged(value, chance):
    if chance.random() < 0.06:
        return chance.choice(VALUES)
    if isinstance(value, dict):
        return {key: with_values_damaged(part, chance) for key, part in value.items()}
    return [with_values_damaged(part, chance) for part in value] if isinstance(value, list) else value


def damaged_copies(form):
    content, chance = forms.FORMS[form](POSTS), random.Random(form)
    for _ in range(ROUNDS):
        yield with_bytes_damaged(content, chance)
        try:
            records = [json.loads(line) for line in content.splitlines()]
        except ValueError:
            continue
        yield "\n".join(json.dumps(with_values_damaged(record, chance)) for record in records).encode()


def check(posts):
    posts.validate(full=True)
    assert posts.schema == POST_SCHEMA
    for post in posts.to_pylist():
        assert post["id"] and post["text"] is not None and post["time"].year >= 1970
        assert (post["lat"], post["lon"]) == (None, None) or (abs(post["lat"]) <= 90 and abs(post["lon"]) <= 180)


@pytest.mark.parametrize("form", forms.FORMS)
def test_a_damaged_file(form, tmp_path):
    for content in damaged_copies(form):
        (tmp_path / "file").write_bytes(content)
        with suppress(UserError), FilePosts([tmp_path / "file"]) as files:
            files.read()
            assert 0 < files.count <= 2 * len(POSTS)
            for posts in files.batches(100):
                check(posts)


@pytest.mark.parametrize("form", ["lines", "array", "indented array"])
def test_a_damaged_request(form):
    for content in damaged_copies(form):
        check(parse_body(content).posts)


@pytest.mark.parametrize("form", ["lines", "other keys", "geojson lines", "x v1.1", "x v2 pages", "snscrape"])
def test_damaged_lines_of_a_followed_file(form):
    for content in damaged_copies(form):
        check(parse_lines(content).posts)


def test_a_damaged_geojson_feed():
    for content in damaged_copies("geojson"):
        try:
            parsed = parse_feed(content)
        except (ValueError, UserError):
            continue
        check(parsed.posts)
