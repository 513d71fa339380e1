"""All that the daemon sends out. It is made anew when the watches or the sinks in the configuration change."""

from localevents.config import Config
from localevents.daemon.archive import Archive
from localevents.daemon.digests import keep_schedule
from localevents.daemon.health import Monitor
from localevents.daemon.trends import publish_trending, widen_watches
from localevents.pipeline.pipeline import Pipeline
from localevents.sinks import cap
from localevents.sinks.delivery import side_by_side
from localevents.sinks.routing import Router
from localevents.sinks.runner import make_context, make_sinks, run_sinks
from localevents.sinks.sink import Context
from localevents.store.event_rows import Routes


class Outputs:
    def __init__(self, config: Config) -> None:
        """Raises UserError if the configuration cannot work, so that the outputs before it can go on."""
        router = Router(config)
        self._watches = router.watches
        make_sinks(config, self._watches, Context())
        wants_posts = any(watch.single_posts for watch in config.watches)
        self.routes = Routes(router.route, router.route_posts if wants_posts else None)

    async def run(self, config: Config, pipeline: Pipeline, monitor: Monitor) -> None:
        """Until cancelled. Here `config.mqtt.url` names the broker in use."""
        self._watches.trusted_authors = lambda: pipeline.settings.trusted_authors
        reader, outbox = pipeline.reader(), monitor.outbox
        context = make_context(config, cap.sender(reader, config.cap_sender))
        sinks = make_sinks(config, self._watches, context)
        jobs = [run_sinks(config, sinks, outbox, Archive(reader, pipeline.gazetteer, context), monitor.sinks)]
        jobs += [keep_schedule(digest, config.zone, outbox) for digest in config.digests]
        if config.topics.trending:
            jobs.append(publish_trending(config, pipeline))
        if any(watch.widen for watch in config.watches):
            jobs.append(widen_watches(config, pipeline, self._watches.subjects))
        await side_by_side(*jobs)
