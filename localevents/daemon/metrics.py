"""The daemon's state in Prometheus's text format."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import NamedTuple

from prometheus_client import PROCESS_COLLECTOR, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily

from localevents.daemon.health import Health
from localevents.daemon.throughput import Throughput

Sample = tuple[list[str], float | datetime | None]


class Metrics(NamedTuple):
    health: Health
    throughput: Throughput

    def render(self) -> bytes:
        return generate_latest(self)

    def collect(self) -> Iterator[Metric]:
        health, sources, sinks = self.health, self.health.sources, self.health.sinks
        for name, meaning, value in (
            ("blocked", "1 while posts cannot be stored", health.status == "blocked"),
            ("stream_clock_seconds", "Stream time since 1970", health.clock),
            ("history_seconds", "Stream time learned from", health.history_s),
            ("waiting_posts", "Posts that await their commit", health.waiting_posts),
            ("active_events", "Events that are active", health.active_events),
            ("located_posts_total", "Stored posts that have a position", self.throughput.located),
            ("commits_total", "Batches committed", self.throughput.commits),
        ):
            yield _family(name, meaning, [], [([], value)])
        outcomes = ("accepted", "duplicates", "rejected", "outside_area")
        counts = (([each.name, outcome], getattr(each, outcome)) for each in sources for outcome in outcomes)
        yield _family("posts_total", "Posts, by what became of them", ["source", "outcome"], counts)
        skipped = (([reason], count) for reason, count in health.skipped.items())
        yield _family("skipped_posts_total", "Stored posts that were not used for detection", ["reason"], skipped)
        for label, parts, name, meaning, field in (
            ("source", sources, "source_up", "0 if stalled, failed or blocked", "healthy"),
            ("source", sources, "source_reconnects_total", "Times it has connected again", "reconnects"),
            ("sink", sinks, "sink_up", "0 if failed or blocked", "healthy"),
            ("sink", sinks, "sink_sent_total", "Changes sent", "sent"),
            ("sink", sinks, "sink_dropped_total", "Messages that the receiver rejected", "dropped"),
            ("sink", sinks, "sink_refused", "Rejected messages that are kept to be sent again", "refused"),
            ("sink", sinks, "sink_failures_total", "Attempts that failed", "failures"),
        ):
            yield _family(name, meaning, [label], (([part.name], getattr(part, field)) for part in parts))
        heard = (([each.name], each.last_post_at) for each in sources)
        yield _family("source_last_post_seconds", "When it last brought a post, since 1970", ["source"], heard)
        backlog = (([sink], rows) for sink, rows in (health.outbox or {}).items())
        yield _family("outbox_rows", "Changes waiting to be sent", ["sink"], backlog)
        yield from PROCESS_COLLECTOR.collect()


def _family(name: str, meaning: str, labels: list[str], samples: Iterable[Sample]) -> Metric:
    kind = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
    family = kind(f"localevents_{name}", meaning, labels=labels)
    for values, number in samples:
        if number is not None:
            family.add_metric(values, number.timestamp() if isinstance(number, datetime) else float(number))
    return family
