"""What the daemon does as time passes: ticks, retention, snapshots, and recovery from a failed write."""

import asyncio
import logging
import math
import time

from localevents.daemon.intake import Intake
from localevents.pipeline.pipeline import SNAPSHOT_AFTER, Pipeline
from localevents.records import UserError
from localevents.store.writer import WriteFailure

ROUND_S = 2.0
LIVE_S = 600  # a stream whose clock is this close to the wall's is live
CATCH_UP_S = 300  # after a long stop, how long sources have to bring their backlog before time moves on without it
SEEDS_S = 60
SNAPSHOT_S = 600  # the least time between the snapshots that edits, deletions and lulls call for
IN_A_LULL = 50_000  # posts worth a snapshot when it holds up no others
SWEEP_S = 3600
RETRY_S = 5

logger = logging.getLogger(__name__)


class Upkeep:
    """Times are the wall clock's, in seconds."""

    def __init__(self, pipeline: Pipeline, retention_days: float | None, now: float) -> None:
        self._pipeline, self._retention_days = pipeline, retention_days
        self._at, self._clock, self._seq = now, pipeline.clock, pipeline.last_seq
        self._resume_at = now + CATCH_UP_S if _was_live(pipeline) else math.inf
        self._seeds_at = self._snapshot_at = self._reopened_at = self._swept_at = self._swept_clock = -math.inf

    async def run(self, intake: Intake) -> None:
        while True:
            try:
                revised = await intake.with_pipeline(lambda _: self.do_round(time.time()))
            except UserError as error:
                intake.report(WriteFailure(*error.args))
            except Exception as error:
                logger.exception("Upkeep failed")
                intake.report(self._pipeline.writer.fail(error))
            else:
                intake.report(None)
                if revised:
                    intake.announce()
            await asyncio.sleep(ROUND_S)

    def do_round(self, now: float) -> bool:
        """Says whether events may have changed."""
        pipeline = self._pipeline
        if pipeline.writer.failure and now >= self._reopened_at + RETRY_S:
            self._reopened_at = now
            pipeline.reopen()
        revised = self._sweep(now)  # first, since on a full disk it may make room
        pipeline.writer.check_room()
        lull = pipeline.last_seq == self._seq
        revised |= self._tick(now)
        if pipeline.is_reproducible and pipeline.unsaved >= SNAPSHOT_AFTER:
            pipeline.save()
        elif now >= self._snapshot_at + SNAPSHOT_S and pipeline.unsaved >= (IN_A_LULL if lull else SNAPSHOT_AFTER):
            self._snapshot_at = now
            pipeline.save(IN_A_LULL)
        if now >= self._seeds_at + SEEDS_S:
            self._seeds_at = now
            pipeline.save_seeds()
        pipeline.writer.check()
        return revised

    def _tick(self, now: float) -> bool:
        """The clock runs on from where the posts left it, so that a feed that lags a little is not made late."""
        pipeline, commit = self._pipeline, None
        if pipeline.last_seq != self._seq:
            self._resume_at = math.inf
        clock_s = pipeline.clock / 1e6
        if now >= self._resume_at:
            commit, self._resume_at = pipeline.tick(int(now * 1e6)), math.inf
        elif pipeline.clock == self._clock and self._at - clock_s <= LIVE_S and clock_s < now:
            commit = pipeline.tick(int(min(now, clock_s + now - self._at) * 1e6))
        self._at, self._clock, self._seq = now, pipeline.clock, pipeline.last_seq
        if commit:
            commit.result()
        return commit is not None

    def _sweep(self, now: float) -> bool:
        """Once an hour, and whenever either clock has covered a tenth of the retention period."""
        if self._retention_days is None:
            return False
        tenth_s, clock_s = self._retention_days * 8640, self._pipeline.clock / 1e6
        if now < self._swept_at + min(SWEEP_S, tenth_s) and clock_s < self._swept_clock + tenth_s:
            return False
        self._swept_at, self._swept_clock = now, clock_s
        if expired := self._pipeline.expire(self._retention_days):
            self._pipeline.save()
        return expired


def _was_live(pipeline: Pipeline) -> bool:
    last = pipeline.reader().query(
        "SELECT 1 FROM posts WHERE seq = ? AND detect AND epoch(received_at) - epoch(time) <= ?",
        [pipeline.last_seq, LIVE_S],
    )
    return bool(last)
