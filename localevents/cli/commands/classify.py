"""`classify`: whether each of a file's clusters of posts is an event."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from localevents.records import UserError
from localevents.text.display import printable

app = typer.Typer()

FAULTS_SHOWN = 10


@app.command()
def classify(
    file: Annotated[
        Path,
        typer.Argument(metavar="FILE", help="JSON lines of {id, posts}, or - for standard input.", show_default=False),
    ],
    model: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A model from `train`, to replace the built-in one.")
    ] = None,
) -> None:
    """Decide whether each cluster of posts is an event.

    Prints a JSON line of {id, score, is_event, category} for each cluster, or a line with `error` for an invalid one.
    It needs no database. A post needs only `text`, but `author`, `time`, `lat` and `lon` improve the result.

    Example: localevents classify clusters.jsonl > predictions.jsonl
    """
    import msgspec

    from localevents.classify.model import load_model
    from localevents.classify.reading import EXAMPLE, read_clusters

    chosen = load_model(str(model) if model else None)
    judged = events = refused = faults = 0
    for cluster in read_clusters(file):
        for fault in cluster.faults[: max(0, FAULTS_SHOWN - faults)]:
            print(printable(f"Line {cluster.line}: {fault}"), file=sys.stderr)
        faults += len(cluster.faults)
        if len(cluster.posts):
            prediction = chosen.judge(cluster.posts)
            row, judged, events = prediction._asdict(), judged + 1, events + prediction.is_event
        else:
            row, refused = {"line": cluster.line, "error": cluster.faults[0]}, refused + 1
        sys.stdout.buffer.write(msgspec.json.encode({"id": cluster.id} | row) + b"\n")
    sys.stdout.buffer.flush()
    if refused and not judged:
        raise UserError(f"No line is a cluster. Each needs a line of its own, such as {EXAMPLE}.")
    unshown = f" {faults - FAULTS_SHOWN:,} more faults are not shown." if faults > FAULTS_SHOWN else ""
    print(
        f"{judged:,} classified: {events:,} as events, {judged - events:,} not; {refused:,} refused.{unshown}",
        file=sys.stderr,
    )
