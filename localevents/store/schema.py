"""The tables, as a list of migrations. A released migration is never edited: add another.

No table has a key or an index, since they make appending several times slower. The writer keeps rows unique.
"""

import time
from pathlib import Path
from uuid import uuid4

import duckdb

from localevents.records import UserError

MIGRATIONS = [
    """
    CREATE TABLE meta (key VARCHAR, value VARCHAR);
    INSERT INTO meta VALUES ('application', 'localevents'), ('schema_version', '0'), ('lineage', '');
    INSERT INTO meta VALUES ('id', uuid()::VARCHAR), ('last_seq', '0'), ('last_revision', '0');

    CREATE TABLE runs (started_at TIMESTAMPTZ, first_seq BIGINT, version VARCHAR, digest VARCHAR, settings JSON);

    CREATE TABLE posts (
        seq BIGINT, id VARCHAR, time TIMESTAMPTZ, text VARCHAR, author VARCHAR, lat DOUBLE, lon DOUBLE,
        precision_m DOUBLE, url VARCHAR, source VARCHAR, reply_to VARCHAR, repost_of VARCHAR, profile_location VARCHAR,
        sentiment FLOAT, emotion VARCHAR, happening FLOAT, latitude DOUBLE, longitude DOUBLE, origin VARCHAR,
        position_precision_m FLOAT, detect BOOLEAN, received_at TIMESTAMPTZ, edited_at TIMESTAMPTZ
    );
    CREATE TABLE ticks (after_seq BIGINT, time TIMESTAMPTZ);
    CREATE TABLE erased (key UBIGINT, time TIMESTAMPTZ);

    CREATE TABLE candidates (
        id VARCHAR, revision INTEGER, status VARCHAR, title VARCHAR, place VARCHAR, keywords VARCHAR[],
        category VARCHAR, score DOUBLE, severity VARCHAR, latitude DOUBLE, longitude DOUBLE, radius_m DOUBLE,
        started_at TIMESTAMPTZ, detected_at TIMESTAMPTZ, updated_at TIMESTAMPTZ, ended_at TIMESTAMPTZ,
        authors INTEGER, posts INTEGER, actors VARCHAR[], merged_into VARCHAR, event JSON
    );
    CREATE VIEW events AS SELECT * FROM candidates WHERE detected_at IS NOT NULL;
    CREATE TABLE revisions (
        number BIGINT, event_id VARCHAR, revision INTEGER, status VARCHAR, updated_at TIMESTAMPTZ,
        detected_at TIMESTAMPTZ, alert BOOLEAN, first_alert BOOLEAN, features DOUBLE[], example_ids VARCHAR[],
        event JSON
    );
    CREATE TABLE event_posts (event_id VARCHAR, seq BIGINT, revision INTEGER, joined_at TIMESTAMPTZ);
    CREATE TABLE verdicts (event_id VARCHAR, verdict VARCHAR, note VARCHAR, updated_at TIMESTAMPTZ);
    CREATE TABLE voronoi_seeds (latitude DOUBLE, longitude DOUBLE);

    CREATE TABLE outbox (number BIGINT, sink VARCHAR, event_id VARCHAR, payload BLOB);
    CREATE TABLE cursors (name VARCHAR, value VARCHAR);
    """,
    """
    ALTER TABLE posts ADD quote_of VARCHAR;
    ALTER TABLE posts ADD link VARCHAR;
    ALTER TABLE posts ADD picture VARCHAR;
    ALTER TABLE posts ADD author_name VARCHAR;
    ALTER TABLE posts ADD bot BOOLEAN;
    ALTER TABLE posts ADD sensitive BOOLEAN;
    ALTER TABLE posts ADD expires_at TIMESTAMPTZ;
    ALTER TABLE posts ADD trusted BOOLEAN;
    ALTER TABLE posts ADD skipped VARCHAR;

    ALTER TABLE verdicts ADD acknowledged_by VARCHAR;
    ALTER TABLE verdicts ADD assigned_to VARCHAR;
    CREATE TABLE journal (event_id VARCHAR, time TIMESTAMPTZ, name VARCHAR, action VARCHAR, value VARCHAR);
    INSERT INTO journal SELECT event_id, updated_at, NULL, 'verdict', verdict FROM verdicts WHERE verdict IS NOT NULL;
    INSERT INTO journal SELECT event_id, updated_at, NULL, 'note', note FROM verdicts WHERE note IS NOT NULL;
    CREATE TABLE corrections (
        event_id VARCHAR, title VARCHAR, category VARCHAR, latitude DOUBLE, longitude DOUBLE, radius_m DOUBLE,
        place VARCHAR, times INTEGER
    );
    CREATE TABLE discards (time TIMESTAMPTZ, posts BIGINT);
    CREATE TABLE unsent (number BIGINT);
    CREATE TABLE rules (kind VARCHAR, value VARCHAR, name VARCHAR, added_at TIMESTAMPTZ, configured BOOLEAN);

    ALTER TABLE outbox ADD seq BIGINT;
    ALTER TABLE outbox ADD queued_at TIMESTAMPTZ;
    ALTER TABLE outbox ADD refused VARCHAR;
    """,
]


def pending_migrations(connection: duckdb.DuckDBPyConnection, path: Path) -> list[str]:
    """Refuses a database that is another program's or a later version's. One with no tables needs them all."""
    if not connection.execute("SELECT 1 FROM information_schema.tables LIMIT 1").fetchall():
        return MIGRATIONS
    try:
        meta = read_meta(connection)
    except (duckdb.CatalogException, duckdb.BinderException):
        meta = {}
    if meta.get("application") != "localevents":
        raise UserError(f"{path} is another program's database, and was left as it is. Choose another path with --db.")
    version = int(meta["schema_version"])
    if version > len(MIGRATIONS):
        raise UserError(
            f"{path} was written by a newer localevents (its schema is version {version}, and this one reads up to "
            f"{len(MIGRATIONS)}), and was left as it is. Upgrade localevents to open it."
        )
    return MIGRATIONS[version:]


def migrate(connection: duckdb.DuckDBPyConnection, path: Path) -> None:
    """Brings the database up to date, wholly or not at all."""
    if migrations := pending_migrations(connection, path):
        connection.begin()
        for migration in migrations:
            connection.execute(migration)
        write_meta(connection, schema_version=len(MIGRATIONS))
        connection.commit()


def read_meta(connection: duckdb.DuckDBPyConnection) -> dict[str, str]:
    return dict(connection.execute("SELECT key, value FROM meta").fetchall())


def write_meta(connection: duckdb.DuckDBPyConnection, **values: object) -> None:
    keys = list(values)
    connection.execute("DELETE FROM meta WHERE key IN ?", [keys])
    connection.execute("INSERT INTO meta SELECT unnest(?), unnest(?)", [keys, [str(values[key]) for key in keys]])


def break_lineage(connection: duckdb.DuckDBPyConnection) -> None:
    """Records that the log and earlier snapshots no longer reproduce the engine, and the numbers used so far."""
    [(last_seq, last_revision)] = connection.execute(
        """SELECT greatest((SELECT max(seq) FROM posts), (SELECT value::BIGINT FROM meta WHERE key = 'last_seq')),
        greatest((SELECT max(number) FROM revisions), (SELECT value::BIGINT FROM meta WHERE key = 'last_revision'))"""
    ).fetchall()
    write_meta(connection, lineage=uuid4(), last_seq=last_seq, last_revision=last_revision)


def note_traces(connection: duckdb.DuckDBPyConnection) -> None:
    """Records since when the file holds the bytes of text that is gone from the tables. A rewrite clears it."""
    if "traces_since" not in read_meta(connection):
        write_meta(connection, traces_since=time.time())
