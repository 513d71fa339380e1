"""What the commands that run the engine over files share: its settings, and reading a whole stream."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from localevents.cli.terminal import say
from localevents.records import UserError

if TYPE_CHECKING:
    import pyarrow as pa

    from localevents.config import Config
    from localevents.settings import DetectionSettings
    from localevents.sources.files.hints import Hints
    from localevents.training.evaluation import Known

SensitivityOption = Annotated[
    float | None, typer.Option(metavar="0..1", help="Higher finds more events, and more false ones. By default 0.5.")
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
    """In time order, as the gate admits them."""
    import pyarrow as pa

    from localevents.pipeline.gate import Gate
    from localevents.sources.files.posts import FilePosts
    from localevents.sources.formats.checks import NO_POSTS
    from localevents.text.display import one_line

    with FilePosts(files, hints) as reading:
        reading.read()
        gate = Gate()
        posts = pa.concat_tables(gate.admit(batch).posts for batch in (NO_POSTS, *reading.batches(1 << 16)))
    for file in reading.files:
        for fault in filter(None, [*file.reasons(), file.damage]):
            say(one_line(f"Left out of {file.name}: {fault}"))
    return posts


def read_labelled_stream(stream: Path, truth_file: Path, hints: "Hints") -> "tuple[pa.Table, list[Known]]":
    from localevents.training.truth import read_truth

    truth, posts = read_truth(truth_file), read_stream([stream], hints)
    named = {post for known in truth for post in known.post_ids}
    if named and named.isdisjoint(posts["id"].to_pylist()):
        raise UserError(f"None of the post_ids in {truth_file} is the id of a post in {stream}.")
    return posts, truth
