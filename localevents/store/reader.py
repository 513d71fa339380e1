"""One way to query a database, whether or not a daemon holds it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import pyarrow as pa

from localevents.records import UserError
from localevents.store.actions import EventAction, act_in_file, set_rule_in_file
from localevents.store.corrections import Correction, Merger
from localevents.store.database import open_for_reading
from localevents.store.rules import Rule
from localevents.store.sandbox import Params, select
from localevents.store.verdicts import Judgement, Verdict

T = TypeVar("T")


class Reader(ABC):
    """Safe to share between threads, and holds nothing open between queries.

    A query that is wrong raises UserError. If the database is out of reach it raises `Unavailable`: connect again.
    """

    @abstractmethod
    def stream(self, sql: str, params: Params = ()) -> AbstractContextManager[pa.RecordBatchReader]:
        """The result of one SELECT, a batch at a time. Parameters are `?` with a sequence or `$name` with a mapping."""

    @abstractmethod
    def _act(self, event_id: str, action: EventAction) -> None: ...

    @abstractmethod
    def _set_rule(self, rule: Rule) -> None: ...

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
        self.judge(event_id, Judgement(verdict, note))

    def judge(self, event_id: str, judgement: Judgement) -> None:
        self._act(event_id, _checked(judgement))

    def correct(self, event_id: str, correction: Correction) -> None:
        """A daemon names the place of a new position, unless `correction.place` does."""
        self._act(event_id, _checked(correction))

    def merge(self, event_id: str, merger: Merger) -> None:
        self._act(event_id, _checked(merger))

    def set_rule(self, rule: Rule) -> None:
        self._set_rule(_checked(rule))


def _checked(action: T) -> T:
    """A struct's limits are checked only when it is decoded."""
    try:
        return msgspec.msgpack.decode(msgspec.msgpack.encode(action), type=type(action))
    except ValueError as error:
        raise UserError(f"That cannot be stored: {str(error).replace('$.', '')}.") from None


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

    def _act(self, event_id: str, action: EventAction) -> None:
        act_in_file(self.path, event_id, action)

    def _set_rule(self, rule: Rule) -> None:
        set_rule_in_file(self.path, rule)
