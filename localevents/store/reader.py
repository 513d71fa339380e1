"""One way to query a database, whether or not a daemon holds it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any

import pyarrow as pa

from localevents.store.database import open_for_reading, open_for_writing
from localevents.store.sandbox import Params, select
from localevents.store.verdicts import Judgement, Verdict, record_judgement


class Reader(ABC):
    """Safe to share between threads, and holds nothing open between queries.

    A query that is wrong raises UserError. If the database is out of reach it raises `Unavailable`: connect again.
    """

    @abstractmethod
    def stream(self, sql: str, params: Params = ()) -> AbstractContextManager[pa.RecordBatchReader]:
        """The result of one SELECT, a batch at a time. Parameters are `?` with a sequence or `$name` with a mapping."""

    @abstractmethod
    def _judge(self, event_id: str, judgement: Judgement) -> None: ...

    def query(self, sql: str, params: Params = ()) -> pa.Table:
        with self.stream(sql, params) as batches:
            return pa.Table.from_batches(list(batches), batches.schema)

    def held_open(self) -> AbstractContextManager[object]:
        """Lets several queries share what the first has read."""
        return nullcontext()

    def health(self) -> dict[str, Any] | None:
        """The daemon's /health, or None if there is no daemon."""
        return None

    def set_verdict(self, event_id: str, verdict: Verdict | None = None, note: str | None = None) -> None:
        """None leaves a field as it is, and an empty string clears it."""
        self._judge(event_id, Judgement(verdict, note))


class FileReader(Reader):
    """Opens the file for each query, so that an idle reader never keeps a daemon or a replay from starting."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @contextmanager
    def stream(self, sql: str, params: Params = ()) -> Iterator[pa.RecordBatchReader]:
        with open_for_reading(self.path) as connection:
            yield select(connection, sql, params)

    def held_open(self) -> AbstractContextManager[object]:
        return open_for_reading(self.path)

    def _judge(self, event_id: str, judgement: Judgement) -> None:
        with open_for_writing(self.path) as connection:
            record_judgement(connection, event_id, judgement)
