"""A polled feed's body, read as the same bytes would be from a file."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime, tzinfo
from io import BytesIO

import pyarrow as pa

from localevents.columns import post_times
from localevents.records import UserError, to_micros
from localevents.sources.files.hints import Hints, codec
from localevents.sources.files.inputs import Input
from localevents.sources.files.reader import Reader
from localevents.sources.formats.checks import NO_POSTS
from localevents.sources.formats.parsed import Parsed
from localevents.sources.formats.times import DateOrder


def parse_feed(
    body: bytes,
    *,
    columns: Mapping[str, str] = {},
    charset: str | None = None,
    zone: tzinfo | None = None,
    order: DateOrder | None = None,
    now: datetime | None = None,
) -> Parsed:
    """RSS, Atom, GeoJSON or JSON. Raises ValueError if it is none of them.

    `charset` is the server's. Nobody can be asked about a live feed's dates, but its entries are recent: one
    with no date is from `now`, and where day and month could be either way round, the reading nearer `now` holds.
    """
    hints = Hints(columns, zone, order, _encoding(body, charset), now)
    try:
        return _read(body, hints)
    except UserError as error:
        if now is None or order:
            raise ValueError(str(error)) from None
    readings = [_read(body, hints._replace(order=each)) for each in ("day-first", "month-first")]
    return min(readings, key=lambda each: (len(each.rejections), abs(post_times(each.posts) - to_micros(now)).sum()))


def _read(body: bytes, hints: Hints) -> Parsed:
    reader = Reader(Input("feed", BytesIO(body), True), hints)
    blocks = list(reader.as_feed())
    if reader.damage:
        raise ValueError(reader.damage)
    posts = pa.concat_tables([NO_POSTS, *(block.posts for block in blocks)])
    return Parsed(posts, [rejection for block in blocks for rejection in block.rejections])


def _encoding(body: bytes, charset: str | None) -> str | None:
    """Many servers name Latin-1 by default, so a body that is valid UTF-8 is taken as that."""
    with suppress(UserError):
        return codec(charset) if charset and body.decode(errors="ignore").encode() != body else None
    return None
