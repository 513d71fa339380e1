"""`annotate`: each post's mood, place names and position."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from localevents.cli.options import ConfigOption
from localevents.cli.places import GazetteerOption, NearOption, area_of, chosen_gazetteer
from localevents.text.display import printable

app = typer.Typer()


@app.command()
def annotate(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="JSON lines, or - for standard input.", show_default=False)
    ],
    near: NearOption = None,
    gazetteer: GazetteerOption = None,
    config: ConfigOption = None,
) -> None:
    """Print the sentiment, place names and position of each post.

    Input and output are JSON lines, and only `text` is required. An invalid input line gives an output line with
    `error`, so that the two stay aligned.

    Example: echo '{"text": "Huge fire near Leeds tonight"}' | localevents annotate -
    """
    import msgspec

    from localevents.geo import annotation
    from localevents.geo.geotagger import Geotagger
    from localevents.own_places.loading import load_gazetteer
    from localevents.records import UserError
    from localevents.sources.texts import read_texts

    known = load_gazetteer(chosen_gazetteer(gazetteer, config))
    geotagger = Geotagger(known, area_of(near, config, known))
    annotated = placed = refused = 0
    for block in read_texts(file):
        rows = {rejection.line: {"line": rejection.line, "error": rejection.reason} for rejection in block.rejections}
        results = annotation.annotate(geotagger, block.posts, block.clock)
        for line, id, text, result in zip(
            block.lines, block.ids, block.posts["text"].to_pylist(), results, strict=True
        ):
            rows[line] = ({} if id is None else {"id": id}) | {"text": text, **msgspec.structs.asdict(result)}
            placed += result.origin is not None
        sys.stdout.buffer.write(msgspec.json.Encoder().encode_lines([rows[line] for line in sorted(rows)]))
        for rejection in block.rejections[: max(0, 10 - refused)]:
            print(printable(f"Line {rejection.line}: {rejection.reason}"), file=sys.stderr)
        annotated, refused = annotated + len(block.posts), refused + len(block.rejections)
    sys.stdout.buffer.flush()
    if refused and not annotated:
        raise UserError('No line is a post. Each should be JSON, such as {"text": "Fire in Leeds"}.')
    print(
        f"{annotated:,} annotated: {placed:,} with a position, {annotated - placed:,} without; {refused:,} refused.",
        file=sys.stderr,
    )
