"""What the daemon does as time passes: ticks, expiry, retention, snapshots, and recovery from a failed write."""

import asyncio
import logging
import math
import time
from functools import partial

from localevents.daemon.intake import Intake
from localevents.pipeline.pipeline import SNAPSHOT_AFTER, Pipeline
from localevents.pipeline.wallclock import SteadyClock
from localevents.records import UserError
from localevents.store.schema import read_meta
from localevents.store.writer import WriteFailure

ROUND_S = 2.0
LIVE_S = 600  # a stream whose clock is this close to the wall's is live
CATCH_UP_S = 300  # after a long stop, how long sources have to bring their backlog before time moves on without it
FIGURES_S, NAMES_S = 60, 10
SNAPSHOT_S = 600  # the least time between the snapshots that edits, deletions and lulls call for
IN_A_LULL = 50_000  # posts worth a snapshot when it holds up no others
SWEEP_S = 3600
RETENTION_HOLD_S = 86_400  # deleting cannot be undone, so a clock that has leapt must hold this long to be believed
WIPE_S = 86_400  # how long the bytes of withdrawn text may stay in the file
WIPE_BYTES = 1 << 30  # copying a larger file would hold up alerts for too long
RETRY_S = 5

logger = logging.getLogger(__name__)


class Upkeep:
    """Schedules run on the time that has really passed, whatever the machine's clock says."""

    def __init__(self, pipeline: Pipeline, retention_days: float | None) -> None:
        self._pipeline, self._retention_days = pipeline, retention_days
        self._clock, self._seq = pipeline.clock, pipeline.last_seq
        [(received_s, self._live)] = (
            pipeline.writer.settled()
            .execute(
                """SELECT epoch(max(received_at)), epoch(max(received_at)) - epoch(max(time) FILTER (detect)) <= ?
                FROM posts WHERE seq > ?""",
                [LIVE_S, pipeline.last_seq - IN_A_LULL],
            )
            .fetchall()
        )
        self._slow_clock = SteadyClock(RETENTION_HOLD_S, min(received_s or math.inf, time.time()))
        self._at = self._lagging_s = 0.0
        self._due: dict[str, float] = {}
        self._swept_clock = -math.inf
        self._unplaced_names: list[tuple[str, int]] = []

    async def run(self, intake: Intake) -> None:
        last = time.monotonic()
        while True:
            passed_s = (now := time.monotonic()) - last
            last = now
            try:
                revised = await intake.with_pipeline(partial(self.do_round, passed_s))
            except UserError as error:
                intake.report(WriteFailure(*error.args))
            except Exception as error:
                logger.exception("Upkeep failed")
                intake.report(self._pipeline.writer.fail(error))
            else:
                intake.report(None)
                intake.unplaced_names = self._unplaced_names
                if revised:
                    intake.announce()
            await asyncio.sleep(ROUND_S)

    def do_round(self, passed_s: float, pipeline: Pipeline) -> bool:
        """Says whether events may have changed."""
        self._at += passed_s
        if pipeline.writer.failure and self._is_due("reopen", RETRY_S):
            pipeline.reopen()
        revised = self._sweep()  # first, since on a full disk it may make room
        revised |= pipeline.erase_lapsed()
        pipeline.writer.check_room()
        lull = pipeline.last_seq == self._seq
        revised |= self._tick(passed_s)
        if pipeline.is_reproducible and pipeline.unsaved >= SNAPSHOT_AFTER:
            pipeline.save()
        elif pipeline.unsaved >= (IN_A_LULL if lull else SNAPSHOT_AFTER) and self._is_due("snapshot", SNAPSHOT_S):
            pipeline.save(IN_A_LULL)
        if self._is_due("figures", FIGURES_S):
            pipeline.save_figures()
        if self._is_due("names", NAMES_S):
            self._unplaced_names = pipeline.engine.unplaced_names()
        if self._is_due("wipe", SWEEP_S):
            self._wipe()
        pipeline.writer.check()
        return revised

    def _is_due(self, job: str, every_s: float) -> bool:
        if due := self._at >= self._due.get(job, 0):
            self._due[job] = self._at + every_s
        return due

    def _tick(self, passed_s: float) -> bool:
        """The clock runs on from where the posts left it, so that a feed that lags a little is not made late."""
        pipeline, commit = self._pipeline, None
        now, clock_s = pipeline.wall_clock.now(), pipeline.clock / 1e6
        lagging = now - clock_s > LIVE_S
        self._lagging_s = self._lagging_s + passed_s if lagging and pipeline.last_seq == self._seq else 0
        if pipeline.clock != self._clock:
            self._live = not lagging
        elif self._live and self._lagging_s >= CATCH_UP_S:
            commit = pipeline.tick(int(now * 1e6))
        elif self._live and not lagging and clock_s < now:
            commit = pipeline.tick(int(min(now, clock_s + passed_s) * 1e6))
        self._clock, self._seq = pipeline.clock, pipeline.last_seq
        if commit:
            commit.result()
        return commit is not None

    def _sweep(self) -> bool:
        """Once an hour, and whenever either clock has covered a tenth of the retention period."""
        if self._retention_days is None:
            return False
        tenth_s, clock_s = self._retention_days * 8640, self._pipeline.clock / 1e6
        now = min(self._slow_clock.now(), self._pipeline.wall_clock.now())
        if not self._is_due("sweep", min(SWEEP_S, tenth_s)) and clock_s < self._swept_clock + tenth_s:
            return False
        self._swept_clock = clock_s
        if expired := self._pipeline.expire(self._retention_days, now):
            logger.info("Deleted %s posts that are past the retention period", f"{expired:,}")
            self._pipeline.save()
        return bool(expired)

    def _wipe(self) -> None:
        pipeline = self._pipeline
        since = float(read_meta(pipeline.writer.settled()).get("traces_since", math.inf))
        if pipeline.wall_clock.now() >= since + WIPE_S and (size := pipeline.path.stat().st_size) <= WIPE_BYTES:
            try:
                pipeline.writer.check_room(size)
                pipeline.wipe()
            except UserError as error:
                logger.warning("The traces of withdrawn posts stay in the file for now. %s", error)
