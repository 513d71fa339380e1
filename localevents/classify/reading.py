"""Files of clusters: a JSON line `{id, posts}` for each, with a `label` where they are to be learned from."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import pyarrow as pa

from localevents.records import CATEGORIES, Rejection, UserError
from localevents.sources.files.lines import read_lines
from localevents.sources.formats.checks import FIELDS, check_columns
from localevents.sources.formats.jsontext import decode_each
from localevents.sources.formats.times import TimeReader

EXAMPLE = '{"id": "1", "posts": [{"time": "2015-03-27T08:39:26Z", "author": "ann", "text": "Power is out"}]}'
NO_EVENT_LABELS = ("none", "false", "no", "0")
EVENT_LABELS = ("event", "true", "yes", "1", "incident", "entertainment", *CATEGORIES)

_NO_TIME = "2000-01-01T00:00:00Z"


class Cluster(NamedTuple):
    line: int
    id: Any  # as the file gave it
    label: Any
    posts: pa.Table  # empty if none is usable
    faults: list[str]  # why posts were left out, or why there are none


def read_clusters(path: Path) -> Iterator[Cluster]:
    """One for each line that is not blank, in order."""
    for block in read_lines(path):
        values, lines, undecoded = decode_each(block, msgspec.json.Decoder())
        records = dict(zip(lines, values, strict=True)) | {failed.line: failed for failed in undecoded}
        yield from (_cluster(line, records[line]) for line in sorted(records))


def read_labelled_clusters(path: Path) -> tuple[list[pa.Table], list[bool]]:
    """Each cluster's posts, and whether it is an event. Any fault stops the reading, lest it be learned."""
    clusters, is_event = [], []
    for cluster in read_clusters(path):
        where, label = f"{path}, line {cluster.line}", str(cluster.label).strip().lower().removesuffix(".0")
        if cluster.faults:
            raise UserError(f"{where}: {cluster.faults[0]}.")
        if cluster.label is None or label not in NO_EVENT_LABELS + EVENT_LABELS:
            found = "is missing" if cluster.label is None else f"{label[:40]!r} is unknown"
            raise UserError(f'{where}: the label {found}. Use "none", "event" or a category such as "fire".')
        clusters.append(cluster.posts)
        is_event.append(label in EVENT_LABELS)
    if not clusters:
        raise UserError(f"{path} holds no clusters.")
    return clusters, is_event


def _cluster(line: int, record: object) -> Cluster:
    fields = record if isinstance(record, dict) else {}
    listed = fields.get("posts")
    posts = [_post(post) for post in listed] if isinstance(listed, list) else []
    columns = {name: [post.get(name) for post in posts] for name in FIELDS}
    columns["time"] = _filled(columns["time"])
    parsed = check_columns(columns, range(1, len(posts) + 1), TimeReader(order="year-first"))
    faults = [f"post {rejection.line}: {rejection.reason}" for rejection in parsed.rejections]
    if isinstance(record, list):
        faults = ["a JSON array, where each line should be one cluster; `jq -c '.[]'` converts it"]
    elif not posts:
        faults = [record.reason if isinstance(record, Rejection) else "not a cluster: it needs a list of `posts`"]
    return Cluster(line, fields.get("id"), fields.get("label"), parsed.posts, faults)


def _post(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {"text": value if isinstance(value, str) else None}


def _filled(times: list[Any]) -> list[Any]:
    """A post without a time takes another's, so that it does not stretch the cluster."""
    stand_in = next(filter(None, times), _NO_TIME)
    return [time or stand_in for time in times]
