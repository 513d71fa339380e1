"""The database as a file: who can read it, what is left beside it, and what is said when it is damaged."""

import pytest
from typer.testing import CliRunner

from localevents.cli.app import app
from localevents.pipeline import pipeline as pipeline_module
from localevents.records import UserError
from localevents.store.database import beside, connect, scratch_folder
from tests.daemon.clients import as_lines
from tests.store.streams import notes, open_pipeline


def test_it_is_private_and_in_a_format_that_duckdb_1_reads_also_once_rewritten(path, monkeypatch):
    monkeypatch.setattr(pipeline_module, "SNAPSHOT_AFTER", 1)
    for work in (lambda pipeline: pipeline.append(notes(1, 2, author="ann")), lambda pipeline: pipeline.forget("ann")):
        with open_pipeline(path) as pipeline:
            work(pipeline)
        assert {file.name: file.stat().st_mode & 0o777 for file in path.parent.iterdir()} == {
            "city.duckdb": 0o600,
            "city.duckdb.snapshot": 0o600,
        }
        with connect(path, read_only=True) as connection:
            [(version,)] = connection.sql("SELECT tags.storage_version FROM duckdb_databases() LIMIT 1").fetchall()
        assert version.startswith("v1.")


def test_copies_that_a_killed_process_left_are_removed(path):
    open_pipeline(path).close()
    for leftover in (beside(path, "copy"), beside(path, "snapshot.new"), scratch_folder(path) / "copy"):
        leftover.write_text("posts")
    open_pipeline(path).close()
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("damage", ["cut", "scribbled"])
@pytest.mark.parametrize("command", ["replay", "forget"])
def test_a_damaged_database_is_called_so(path, unbroken, damage, command):
    content, posts = unbroken.read_bytes(), path.with_name("posts.jsonl")
    scribbled = bytearray(content)
    scribbled[20_000::100_000] = bytes(255 - byte for byte in content[20_000::100_000])
    path.write_bytes(content[: len(content) // 3] if damage == "cut" else scribbled)
    posts.write_bytes(as_lines(notes(1)))
    error = CliRunner().invoke(app, [command, str(posts), "--db", str(path)]).exception
    assert isinstance(error, UserError) and "is damaged" in str(error)
    assert set(path.parent.iterdir()) == {path, posts}
