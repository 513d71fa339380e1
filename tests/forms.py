"""One list of posts (dicts in our own form), saved in each form that people have."""

import bz2
import csv
import gzip
import html
import io
import json
import zipfile
from datetime import datetime

import pyarrow as pa
import pyarrow.parquet

FIELDS = ["id", "time", "author", "lat", "lon", "text"]


def moment(post):
    return datetime.fromisoformat(post["time"])


def lines(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records).encode()


def delimited(rows, separator=","):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    return text.getvalue()


def rows(posts):
    return [FIELDS, *([post.get(field) for field in FIELDS] for post in posts)]


def point(post):
    return {"type": "Point", "coordinates": [post["lon"], post["lat"]]} if post.get("lat") is not None else None


def x_v1(post):
    return {
        "created_at": f"{moment(post):%a %b %d %H:%M:%S +0000 %Y}",
        "id_str": post["id"],
        "text": html.escape(post["text"], quote=False),
        "user": {"id_str": post["author"], "screen_name": "somebody"},
        "coordinates": point(post),
        "place": None,
    }


def x_v2(post):
    text, geo = html.escape(post["text"], quote=False), {"coordinates": point(post)}
    return {"id": post["id"], "created_at": post["time"], "text": text, "author_id": post["author"], "geo": geo}


def snscrape(post):
    return {
        "_type": "snscrape.modules.twitter.Tweet",
        "id": post["id"],
        "date": post["time"],
        "rawContent": html.escape(post["text"], quote=False),
        "user": {"id": post["author"]},
        "coordinates": point(post) and {"latitude": post["lat"], "longitude": post["lon"]},
    }


def feature(post):
    properties = {field: post[field] for field in ("time", "author", "text")}
    return {"type": "Feature", "id": post["id"], "geometry": point(post), "properties": properties}


def european_sheet(posts):
    """As a spreadsheet saves it where the comma is the decimal mark."""
    body = [
        [
            post["text"],
            f"{moment(post):%d.%m.%Y %H:%M:%S}",
            post["id"],
            post["author"],
            *(str(post.get(name) or "").replace(".", ",") for name in ("lat", "lon")),
        ]
        for post in posts
    ]
    header = ["Message", "Created At", "Tweet ID", "Username", "Latitude", "LNG"]
    return delimited([["Posts; spring"], [], header, *body[:1], [""] * 6, *body[1:]], ";").encode("utf-8-sig")


def renamed(post):
    return {
        "tweet_id": post["id"],
        "timestamp": round(moment(post).timestamp() * 1000),
        "user": {"name": post["author"]},
        "content": post["text"],
        "location": point(post) and {"lat": post["lat"], "lng": post["lon"]},
    }


def parquet(posts):
    columns = {field: [post.get(field) for post in posts] for field in FIELDS}
    columns["time"] = pa.array(map(moment, posts), pa.timestamp("ns", "Asia/Tokyo"))
    columns["author"] = pa.array(columns["author"]).dictionary_encode()
    columns["text"] = pa.array(columns["text"], pa.large_string())
    file = io.BytesIO()
    pyarrow.parquet.write_table(pa.table(columns), file)
    return file.getvalue()


def workbook(*sheets):
    import openpyxl

    book, file = openpyxl.Workbook(write_only=True), io.BytesIO()
    for sheet_rows in sheets:
        sheet = book.create_sheet()
        for row in sheet_rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def excel(posts):
    dated = [post | {"time": moment(post).replace(tzinfo=None)} for post in posts]
    return workbook([["Read me"]], [["A title"], [], *rows(dated)])


def zipped(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


FORMS = {
    "lines": lines,
    "newest first": lambda posts: lines(reversed(posts)),
    "lines in UTF-16": lambda posts: lines(posts).decode().replace("\n", "\r\n").encode("utf-16"),
    "lines with a mark": lambda posts: lines(posts).decode().encode("utf-8-sig"),
    "other keys": lambda posts: lines(map(renamed, posts)),
    "array": lambda posts: json.dumps(posts).encode(),
    "indented array": lambda posts: json.dumps(posts, indent=2).encode(),
    "indented objects": lambda posts: "\n".join(json.dumps(post, indent=2) for post in posts).encode(),
    "wrapped array": lambda posts: json.dumps({"about": {"a": [1]}, "posts": posts}).encode(),
    "geojson": lambda posts: json.dumps({"type": "FeatureCollection", "features": [*map(feature, posts)]}).encode(),
    "geojson lines": lambda posts: lines(map(feature, posts)),
    "csv": lambda posts: delimited(rows(posts)).encode(),
    "tsv in UTF-16": lambda posts: delimited(rows(posts), "\t").encode("utf-16"),
    "european csv": european_sheet,
    "parquet": parquet,
    "excel": excel,
    "x v1.1": lambda posts: lines(map(x_v1, posts)),
    "x v1.1 search pages": lambda posts: lines({"statuses": [*map(x_v1, posts[n::2])]} for n in range(2)),
    "x v2 pages": lambda posts: lines({"data": [*map(x_v2, posts[n::2])], "meta": {}} for n in range(2)),
    "twarc": lambda posts: lines(map(x_v2, posts)),
    "snscrape": lambda posts: lines(map(snscrape, posts)),
    "gzip": lambda posts: gzip.compress(lines(posts[:2])) + gzip.compress(lines(posts[2:])),
    "bzip2": lambda posts: bz2.compress(FORMS["csv"](posts)),
    "zstd": lambda posts: pa.compress(lines(posts), "zstd", asbytes=True),
    "gzipped parquet": lambda posts: gzip.compress(parquet(posts)),
    "zip": lambda posts: zipped({"a/1": gzip.compress(lines(posts[::2])), "2": excel(posts[1::2]), "read me": "Hi"}),
}
