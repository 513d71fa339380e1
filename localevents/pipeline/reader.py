"""Queries, and what people do to events and lists, while this process holds the database and runs the engine."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

import pyarrow as pa
from msgspec.structs import replace

from localevents.records import from_micros
from localevents.store.actions import EventAction, store_correction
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
            case Judgement() as judgement:
                pipeline.writer.submit(lambda connection: record_judgement(connection, event_id, judgement)).result()
            case Correction():
                if action.circle and action.place is None:
                    action = replace(action, place=pipeline.gazetteer.describe(*action.circle))
                with pipeline.turn:
                    now = from_micros(pipeline.clock)
                    pipeline.writer.submit(
                        partial(store_correction, pipeline.event_rows, event_id, action, now)
                    ).result()
            case Merger():
                with pipeline.turn:
                    pipeline.merge(event_id, action)
        pipeline.on_action()

    def _set_rule(self, rule: Rule) -> None:
        with self._pipeline.turn:
            self._pipeline.change_rules(lambda connection: set_rule(connection, rule))
