"""Queries, and what people do to events and lists, while this process holds the database and runs the engine."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import pyarrow as pa

from localevents.store.actions import EventAction
from localevents.store.corrections import Correction, Merger
from localevents.store.reader import Reader
from localevents.store.rules import Rule, set_rule
from localevents.store.sandbox import Params, select
from localevents.store.verdicts import Judgement, record_judgement

if TYPE_CHECKING:
    from localevents.pipeline.pipeline import Pipeline


class SharedReader(Reader):
    """Reads what has been committed. A correction, a merger or a rule waits for the pipeline's turn."""

    def __init__(self, pipeline: "Pipeline") -> None:
        self._pipeline = pipeline

    @contextmanager
    def stream(self, sql: str, params: Params = ()) -> Iterator[pa.RecordBatchReader]:
        with self._pipeline.writer.cursor() as cursor:
            yield select(cursor, sql, params)

    def _act(self, event_id: str, action: EventAction) -> None:
        pipeline = self._pipeline
        match action:
            case Judgement():
                pipeline.writer.submit(lambda connection: record_judgement(connection, event_id, action)).result()
            case Correction():
                with pipeline.turn:
                    pipeline.correct(event_id, action)
            case Merger():
                with pipeline.turn:
                    pipeline.merge(event_id, action)
        pipeline.on_action()

    def _set_rule(self, rule: Rule) -> None:
        with self._pipeline.turn:
            self._pipeline.change_rules(lambda connection: set_rule(connection, rule))
