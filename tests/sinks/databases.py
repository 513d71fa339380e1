"""A small database with exactly the rows that a test names."""

from datetime import UTC, datetime, timedelta

import msgspec
import pyarrow as pa
from msgspec.structs import replace

from localevents.store.database import open_for_writing
from tests.sinks.samples import FIRE, NOON, revised
from tests.topics import announcements

FORMULAS = ['=HYPERLINK("x")', "+1", "-2", "@SUM(A1)", "\t=1", " =1", "\u00a0=1", "＝1", "'quoted"]
AWKWARD = '[/live] bridge shut [b until noon\x1b[2J\x9b\u202e, "they say"\n' + "more\n" * 100
ENDED = revised(revised(FIRE, latitude=52.374), status="ended", ended_at=NOON + timedelta(minutes=2))
FLOOD = replace(
    FIRE,
    id="flood1",
    title="=Flood <b>in</b> [/fire] Leeds",
    place="Leeds",
    category="flood",
    score=0.6,
    severity="high",
    latitude=53.8,
    longitude=-1.55,
    examples=(),
    track=((NOON, 53.8, -1.55),),
    **dict.fromkeys(("started_at", "detected_at", "updated_at"), NOON + timedelta(days=1)),
)
REVISIONS = [FIRE, revised(FIRE), ENDED, FLOOD, replace(FIRE, id="weak", status="watching", detected_at=None)]
POSTS = [
    {"id": "1234567890123456789", "text": AWKWARD, "author": "ann", "lat": 52.373, "lon": 4.893}
    | {"latitude": 52.373, "longitude": 4.893, "origin": "coordinates"},
    {"id": "2", "text": "Rook boven de Dam 🔥", "latitude": 52.37, "longitude": 4.89, "origin": "text"},
    *({"id": f"f{number}", "text": text} for number, text in enumerate(FORMULAS)),
]
MEMBERS = [("fire1", 0, 1), ("fire1", 1, 2), ("flood1", 2, 1)]


def build(path, revisions=REVISIONS, posts=POSTS, members=MEMBERS):
    with open_for_writing(path) as connection:

        def insert(table, rows):
            columns = connection.table(table).columns
            if rows:
                connection.register("rows", pa.table({name: [row.get(name) for row in rows] for name in columns}))
                connection.execute(f"INSERT INTO {table} FROM rows")

        fields = [msgspec.structs.asdict(event) | {"event": msgspec.json.encode(event).decode()} for event in revisions]
        insert("candidates", list({row["id"]: row for row in fields}.values()))
        insert(
            "revisions",
            [
                row | {"number": number, "event_id": row["id"], "first_alert": row["revision"] == 1}
                for number, row in enumerate(fields)
            ],
        )
        insert(
            "posts",
            [
                {"seq": seq, "time": NOON + timedelta(seconds=0.75 * seq), "sentiment": -0.1, "detect": True} | post
                for seq, post in enumerate(posts)
            ],
        )
        insert("event_posts", [dict(zip(("event_id", "seq", "revision"), row, strict=True)) for row in members])
    return path


def announced(path):
    """Plans for two weekends in May 2026, and the first of them as it begins. The posts were stored long after."""
    today = datetime(2026, 5, 9, 11, tzinfo=UTC)
    posts = [post for post in announcements.posts() if post.id.startswith(("march", "marathon"))]
    march = replace(FLOOD, id="march", title="Protest in Leeds", category="protest", keywords=("library", "closures"))
    march = replace(march, **dict.fromkeys(("started_at", "detected_at", "updated_at"), today))
    rows = [msgspec.structs.asdict(post) for post in posts] + [{"id": "now", "text": "Here we go", "time": today}]
    rows[-1]["received_at"] = today + timedelta(days=30)
    return build(path, [march], rows, [])


def street_map(folder, latitude=FIRE.latitude, longitude=FIRE.longitude):
    """A file of two streets: Damrak runs east from just north of the point, and Rokin south."""
    corner = [longitude, latitude + 0.002]
    lines = {"Damrak": [corner, [longitude + 0.008, latitude + 0.002]], "Rokin": [corner, [longitude, latitude - 0.03]]}
    features = [
        {"type": "Feature", "properties": {"name": name}, "geometry": {"type": "LineString", "coordinates": points}}
        for name, points in lines.items()
    ]
    (folder / "streets.geojson").write_bytes(msgspec.json.encode({"type": "FeatureCollection", "features": features}))
    return folder / "streets.geojson"
