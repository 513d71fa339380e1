"""Each released version's database, as scripts/make_fixture.py saved it, still opens whole."""

import gzip
import json
from datetime import timedelta
from pathlib import Path

import pytest
from typer.testing import CliRunner

from localevents.cli.app import app
from localevents.columns import post_table
from localevents.records import Post
from localevents.store import queries
from localevents.store.connecting import connect
from tests.store.streams import column, open_pipeline

FIXTURES = Path(__file__).parent.parent / "fixtures"


def unpacked(version, name):
    return gzip.decompress((FIXTURES / version / f"{name}.gz").read_bytes())


def holds(new, old):
    """A later version may add fields, at any depth."""
    if isinstance(old, dict):
        return all(holds(new[name], value) for name, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


def check_exports(version, path):
    for command, *options in (["events", "--with-posts"], ["posts"]):
        result = CliRunner().invoke(app, [command, "--db", str(path), "--format", "jsonl", *options])
        then = unpacked(version, f"{command}.jsonl").splitlines()
        assert then
        for new, old in zip(result.stdout_bytes.splitlines(), then, strict=True):
            assert holds(json.loads(new), json.loads(old))


@pytest.mark.parametrize("version", sorted(folder.name for folder in FIXTURES.iterdir()))
def test_it_opens_whole_and_takes_more_posts(version, path):
    path.write_bytes(unpacked(version, "database"))
    check_exports(version, path)
    for table, rows in json.loads((FIXTURES / version / "rows.json").read_text()).items():
        assert column(path, f"SELECT count(*) FROM {table}") >= [rows]
    assert column(path, "SELECT verdict || ': ' || note FROM verdicts") == ["confirmed: Seen from the window"]
    [handover] = queries.handovers(connect(path)).values()
    assert (handover.verdict, [note.text for note in handover.notes]) == ("confirmed", ["Seen from the window"])

    events, [last] = column(path, "SELECT id FROM events ORDER BY id"), column(path, "SELECT max(time) FROM posts")
    with open_pipeline(path) as pipeline:
        later = post_table([Post(id="later", time=last + timedelta(minutes=1), text="hello")])
        assert pipeline.append(later, in_order=True).result().accepted == 1
    assert column(path, "SELECT id FROM events ORDER BY id") == events
