import sqlite3
import subprocess
import sys

import duckdb
import pytest

from localevents.records import UserError
from localevents.store import schema
from localevents.store.connecting import connect
from localevents.store.database import InUse, open_for_reading, open_for_writing


def newer(path):
    with open_for_writing(path) as connection:
        schema.write_meta(connection, schema_version=len(schema.MIGRATIONS) + 1)


def foreign(path):
    with duckdb.connect(path) as connection:
        connection.execute("CREATE TABLE meta (a INT); CREATE TABLE posts (b INT)")


def sqlite(path):
    with sqlite3.connect(path) as connection:
        connection.execute("CREATE TABLE posts (a)")


def posts_file(path):
    path.write_text('{"time": "2024-05-06T12:00:00Z", "text": "hello"}\n')


@pytest.mark.parametrize("opening", [open_for_reading, open_for_writing])
@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (newer, "newer localevents"),
        (foreign, "another program"),
        (sqlite, "not a database"),
        (posts_file, "not a database"),
    ],
)
def test_a_file_that_is_not_ours_to_open_is_refused_untouched(tmp_path, make, reason, opening):
    path = tmp_path / ("posts.jsonl" if make is posts_file else "theirs.db")
    make(path)
    before = path.read_bytes()
    with pytest.raises(UserError, match=reason):
        opening(path)
    assert path.read_bytes() == before
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("name", ["events.duckdb", "out.csv", 'it\'s a "db"?x=1', "new/folder/a.db"])
def test_any_name_makes_a_real_file(tmp_path, name):
    open_for_writing(tmp_path / name).close()
    assert connect(tmp_path / name).query("SELECT events.id FROM events").num_rows == 0


def test_an_empty_file_becomes_a_database_only_when_written(path):
    path.touch()
    with pytest.raises(UserError, match="no database"):
        open_for_reading(path)
    open_for_writing(path).close()
    open_for_reading(path).close()


def test_an_older_database_is_migrated_wholly_or_not_at_all(path, monkeypatch):
    with open_for_writing(path) as connection:
        connection.execute("INSERT INTO posts (id) VALUES ('kept')")
    adding = "ALTER TABLE posts ADD COLUMN language VARCHAR DEFAULT 'und'"
    released = schema.MIGRATIONS
    monkeypatch.setattr(schema, "MIGRATIONS", [*released, adding, "SELECT error('cut short')"])
    with pytest.raises(duckdb.Error, match="cut short"):
        open_for_writing(path)
    monkeypatch.setattr(schema, "MIGRATIONS", [*released, adding])
    assert connect(path).query("SELECT id, language FROM posts").to_pylist() == [{"id": "kept", "language": "und"}]


def test_a_file_that_another_process_holds_is_reported_as_in_use(path):
    open_for_writing(path).close()
    holding = "import duckdb, sys; held = duckdb.connect(sys.argv[1]); print(flush=True); sys.stdin.read()"
    with subprocess.Popen(
        [sys.executable, "-c", holding, path], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as other:
        other.stdout.readline()
        with pytest.raises(InUse, match="in use by another process"):
            open_for_writing(path, wait_s=0)
