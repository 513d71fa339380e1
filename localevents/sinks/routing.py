"""Decides which sinks each revision, and each post that a watch asks for, is queued for."""

import msgspec
import pyarrow as pa

from localevents.config import Config
from localevents.config.schema import MQTT_SINK
from localevents.records import Example, Revision
from localevents.sinks.messages import SinglePost
from localevents.sinks.notices import Change
from localevents.sinks.watches import Watches


class Router:
    """Remembers no event: whether a queued change is news is decided as it is sent, from what that sink was told."""

    def __init__(self, config: Config) -> None:
        self.watches = Watches(config)
        self._own = {sink: self.watches.of(sink) for sink in config.sink_names}
        self._takes_all = {MQTT_SINK, *(sink.name for sink in config.sinks if sink.alerts and not self._own[sink.name])}

    def route(self, revision: Revision) -> list[tuple[str, bytes]]:
        """The outbox rows for a revision: each a sink's name and a payload, which is JSON.

        A sink may know an event that has left its watches, so it still gets an end, a denial or a correction.
        """
        event = revision.event
        if event.detected_at is None:
            return []
        matches = self.watches.matches(event) if event.status == "active" else {}
        rows = []
        for sink, own in self._own.items():
            met = tuple(match for name, match in matches.items() if name in own)
            wanted = bool(met) or sink in self._takes_all
            if wanted or (own and (event.status != "active" or revision.alert or event.corrections)):
                rows.append((sink, msgspec.json.encode(Change(event, revision.alert and wanted, met))))
        return rows

    def route_posts(self, posts: pa.Table) -> list[tuple[str, int, bytes]]:
        """The outbox rows for newly stored posts, with their annotations: each a sink, a post's seq and a payload."""
        rows = []
        for post, matches in self.watches.single_posts(posts):
            shown = Example(
                **{name: post[name] for name in ("id", "time", "text", "url", "link", "picture")},
                author=post["author_name"] or post["author"],
                trusted=post["trusted"],
            )
            for sink, own in self._own.items():
                if met := tuple(match for match in matches if match.name in own):
                    payload = msgspec.json.encode(SinglePost(shown, met, post["latitude"], post["longitude"]))
                    rows.append((sink, post["seq"], payload))
        return rows
