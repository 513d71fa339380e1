"""Reads a file of places in whichever format it has."""

import csv
import io
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import NamedTuple

import pyarrow as pa

from localevents.own_places.assembly import assemble
from localevents.own_places.features import Feature
from localevents.own_places.geojson import read_geojson
from localevents.own_places.geonames import is_geonames, read_geonames
from localevents.own_places.osm import is_osm, read_osm
from localevents.own_places.tables import find_layout, read_table
from localevents.records import Rejection, UserError
from localevents.sources.files.blocks import line_blocks
from localevents.sources.files.inputs import DAMAGE, Input, Inputs

_BLOCK_BYTES = 1 << 18
_REPORT_EVERY = 500


class Imported(NamedTuple):
    additions: pa.Table
    rejections: list[Rejection]


def import_places(
    path: Path,
    name_column: str | None = None,
    encoding: str | None = None,
    progress: Callable[[int, float | None], None] | None = None,
) -> Imported:
    """`progress` is told how many features were read, and what share of the file where that is known."""
    features: list[Feature] = []
    rejections: list[Rejection] = []
    inputs = Inputs([path])
    for file in inputs:
        try:
            for count, item in enumerate(_read(file, name_column, encoding)):
                if isinstance(item, Feature):
                    features.append(item)
                else:
                    rejections.append(item)
                if progress and count % _REPORT_EVERY == 0:
                    is_read_whole = inputs.read_bytes >= inputs.total_bytes
                    progress(len(features), None if is_read_whole else inputs.read_bytes / inputs.total_bytes)
        except csv.Error as error:
            raise UserError(f"Cannot read {file.name}: a quotation mark is out of place ({error}).") from None
        except (*DAMAGE, ValueError, RuntimeError) as error:  # osmium raises RuntimeError
            raise UserError(f"Cannot read {file.name}: {error}.") from None
    if not features and rejections:
        raise UserError(f"{path} has no usable place. At entry {rejections[0].line}, {rejections[0].reason}.")
    if not features:
        raise UserError(
            f"Found no places in {path}. It should be a GeoNames dump, an .osm.pbf extract, GeoJSON, or a CSV file "
            "with columns for name, latitude and longitude. "
            "If the name's column has another heading, give it with --name-column."
        )
    return Imported(assemble(features, path.name), rejections)


def _read(file: Input, name_column: str | None, encoding: str | None) -> Iterator[Feature | Rejection]:
    """Gives nothing for a file of another kind, such as the readme in a GeoNames archive."""
    head = next(file.text(encoding), b"")
    if is_osm(file.start()):
        with NamedTemporaryFile() as copy:  # osmium reads a file twice, by its name
            copy.writelines(file.pieces())
            copy.flush()
            yield from read_osm(Path(copy.name))
    elif head.lstrip().startswith(b"{"):
        yield from read_geojson(b"".join(file.text(encoding)).decode(errors="replace").encode(), name_column)
    elif is_geonames(head.decode(errors="replace")):
        yield from read_geonames(_lines(file, encoding))
    elif layout := find_layout(head, name_column):
        yield from read_table(_lines(file, encoding), layout)


def _lines(file: Input, encoding: str | None) -> Iterator[str]:
    for block in line_blocks(file.text(encoding), _BLOCK_BYTES):
        yield from io.StringIO(block.block.decode(errors="replace"), newline="")
