"""What the commands that run the engine over files share: its settings, and reading a whole stream."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from localevents.records import UserError

if TYPE_CHECKING:
    import pyarrow as pa

    from localevents.config import Config
    from localevents.detect.evaluation import Known
    from localevents.settings import DetectionSettings
    from localevents.sources.files.hints import Hints

SensitivityOption = Annotated[
    float | None, typer.Option(metavar="0..1", help="Higher finds more events, and more that are not. Usually 0.5.")
]
ClassifierOption = Annotated[Path | None, typer.Option(metavar="FILE", help="Weights that `train` wrote.")]


def detection_settings(config: "Config", sensitivity: float | None, classifier: Path | None) -> "DetectionSettings":
    from msgspec.structs import replace

    settings = config.detection
    if sensitivity is not None:
        if not 0 <= sensitivity <= 1:
            raise UserError("--sensitivity must be from 0 to 1.")
        settings = replace(settings, sensitivity=sensitivity)
    return replace(settings, classifier=str(classifier)) if classifier else settings


def read_stream(files: list[Path], hints: "Hints") -> "pa.Table":
    """In time order, each post once. One that comes twice is next to itself."""
    import pyarrow as pa
    import pyarrow.compute as pc

    from localevents.columns import POST_SCHEMA
    from localevents.sources.files.posts import FilePosts
    from localevents.text.display import one_line

    with FilePosts(files, hints) as reading:
        reading.read()
        posts = pa.concat_tables([POST_SCHEMA.empty_table(), *reading.batches(1 << 16)])
    for file in reading.files:
        for fault in filter(None, [*file.reasons(), file.damage]):
            say(one_line(f"Left out of {file.name}: {fault}"))
    is_new = pc.or_(*(pc.not_equal(posts[name][1:], posts[name][:-1]) for name in ("id", "time")))
    return posts if is_new.to_numpy().all() else pa.concat_tables([posts[:1], posts[1:].filter(is_new)])


def read_labelled_stream(stream: Path, truth_file: Path, hints: "Hints") -> "tuple[pa.Table, list[Known]]":
    from localevents.sources.truth import read_truth

    truth, posts = read_truth(truth_file), read_stream([stream], hints)
    named = {post for known in truth for post in known.post_ids}
    if named and named.isdisjoint(posts["id"].to_pylist()):
        raise UserError(f"None of the post_ids in {truth_file} is the id of a post in {stream}.")
    return posts, truth


def say(message: str) -> None:
    typer.echo(message, err=True)
