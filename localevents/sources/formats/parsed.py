"""What every format is read into."""

from collections.abc import Sequence
from typing import NamedTuple

import pyarrow as pa

from localevents.records import Deletion, Edit, Rejection


class Parsed(NamedTuple):
    """Checked posts in POST_SCHEMA, and what else the input held. Edits, then deletions, apply after the posts."""

    posts: pa.Table
    rejections: Sequence[Rejection] = ()
    edits: Sequence[Edit] = ()
    deletions: Sequence[Deletion] = ()
