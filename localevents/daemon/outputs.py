"""All that the daemon sends out. It is made anew when the watches or the sinks in the configuration change."""

from localevents.config import Config
from localevents.daemon.health import Monitor
from localevents.daemon.trends import publish_trending, widen_watches
from localevents.pipeline.pipeline import Pipeline
from localevents.sinks.delivery import side_by_side
from localevents.sinks.routing import Router
from localevents.sinks.runner import run_sinks
from localevents.store.event_rows import Routes


class Outputs:
    def __init__(self, config: Config) -> None:
        """Raises UserError if the configuration cannot work, so that the outputs before it can go on."""
        self._router = Router(config)
        self.routes = Routes(self._router.route)

    async def run(self, config: Config, pipeline: Pipeline, monitor: Monitor) -> None:
        """Until cancelled. Here `config.mqtt.url` names the broker in use."""
        jobs = [run_sinks(config, monitor.outbox, monitor.sinks)]
        if config.topics.trending:
            jobs.append(publish_trending(config, pipeline))
        if any(watch.widen for watch in config.watches):
            jobs.append(widen_watches(config, pipeline, self._router.subjects))
        await side_by_side(*jobs)
