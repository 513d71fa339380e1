"""The file of a user's own places: Parquet, with names kept as text so that every later version can index them."""

from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
from platformdirs import user_data_path

from localevents.geo.gazetteer import ADDITIONS
from localevents.records import UserError

_PARQUET = b"PAR1"
_MARK = {b"localevents.gazetteer": b"1"}


def gazetteer_path(path: Path | None) -> Path:
    return path.expanduser() if path else user_data_path("localevents") / "gazetteer.parquet"


def is_place_list(path: Path) -> bool:
    """Whether a file is still to be imported, and not one that an import wrote."""
    try:
        with gazetteer_path(path).open("rb") as file:
            return file.read(len(_PARQUET)) != _PARQUET
    except OSError:
        return False


def read_additions(path: Path) -> pa.Table:
    """Empty if there is no such file yet. A column that an older file lacks is null."""
    if not path.exists():
        return ADDITIONS.empty_table()
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(path) as file:
            version = (file.schema_arrow.metadata or {}).get(*_MARK)
            if version in _MARK.values():
                return pa.concat_tables([ADDITIONS.empty_table(), file.read()], promote_options="default")
    except PermissionError as error:
        raise UserError(f"Cannot read {path}: permission denied.") from error
    except (OSError, pa.ArrowException):
        version = None
    if version:
        raise UserError(f"{path} was written by a newer localevents. Upgrade to use it.")
    raise UserError(f"{path} is not a gazetteer that `localevents gazetteer import` wrote, or it is damaged.")


def write_additions(path: Path, additions: pa.Table) -> None:
    """Replaces the file in one step, so that a crash leaves the old one whole."""
    import pyarrow.parquet as pq

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=path.resolve().parent) as folder:
            draft = Path(folder) / path.name
            pq.write_table(additions.replace_schema_metadata(_MARK), draft, compression="zstd")
            draft.replace(path.resolve())
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror or error}.") from error
