"""What the user says about their files, where the content cannot."""

import codecs
from collections.abc import Mapping
from datetime import datetime, tzinfo
from typing import NamedTuple

from localevents.records import UserError
from localevents.sources.formats.headers import MAPPABLE, match_columns
from localevents.sources.formats.table import Table
from localevents.sources.formats.times import DateOrder, TimeReader, find_zone


class Hints(NamedTuple):
    columns: Mapping[str, str] = {}
    zone: tzinfo | None = None
    order: DateOrder | None = None
    encoding: str | None = None
    undated: datetime | None = None  # for posts without a time

    def new_table(self) -> Table:
        return Table(self.columns, TimeReader(self.zone, self.order, self.undated))


def make_hints(columns: Mapping[str, str], zone: str | None, day_first: bool | None, encoding: str | None) -> Hints:
    """Checks what was typed. A field may go by any of its usual names."""
    fields = {}
    for typed, name in columns.items():
        if not (matched := match_columns([typed], {})):
            raise UserError(f"A post has no field {typed!r}. Write FIELD=NAME with one of: {', '.join(MAPPABLE)}.")
        fields[next(iter(matched))] = name
    order: DateOrder | None = None if day_first is None else "day-first" if day_first else "month-first"
    return Hints(fields, find_zone(zone) if zone else None, order, encoding and codec(encoding))


def codec(encoding: str) -> str:
    try:
        b"a".decode(encoding, "replace")
    except (LookupError, ValueError):
        raise UserError(f"Unknown encoding {encoding!r}. Try cp1252, utf-16-le or shift_jis.") from None
    return codecs.lookup(encoding).name
