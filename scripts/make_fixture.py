"""Saves a small database made by this version in tests/fixtures, so that later versions are tested on it.

    python scripts/make_fixture.py

Run it for each release, and keep the earlier ones. Beside the database go its events and posts as exported.
"""

import gzip
import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from localevents.simulation.city import simulate
from localevents.store.connecting import connect
from localevents.store.database import rewrite
from localevents.version import VERSION

FOLDER = Path(__file__).parent.parent / "tests" / "fixtures" / VERSION


def run(*arguments: object, given: bytes | None = None) -> bytes:
    return subprocess.check_output([sys.executable, "-m", "localevents", *map(str, arguments)], input=given)


def main(db: Path) -> None:
    posts = simulate(3, posts_a_day=300, days=2, events=3, decoys=0, witnesses=30, quiet_share=0.5).posts
    run("replay", "-", "--db", db, given=msgspec.json.Encoder().encode_lines(posts.to_pylist()))
    events = ("events", "--db", db, "--format", "jsonl", "--with-posts")
    connect(db).set_verdict(json.loads(run(*events).splitlines()[0])["id"], "confirmed", "Seen from the window")
    rewrite(db)
    reader = connect(db)
    tables = reader.query("SHOW TABLES")[0].to_pylist()
    rows = {table: reader.query(f"SELECT count(*) FROM {table}")[0][0].as_py() for table in tables}
    FOLDER.mkdir(parents=True, exist_ok=True)
    (FOLDER / "rows.json").write_text(json.dumps(rows, indent=2) + "\n")
    packed = {
        "database": db.read_bytes(),
        "events.jsonl": run(*events),
        "posts.jsonl": run("posts", "--db", db, "--format", "jsonl"),
    }
    for name, content in packed.items():
        (FOLDER / f"{name}.gz").write_bytes(gzip.compress(content, mtime=0))


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch) / "database.duckdb")
