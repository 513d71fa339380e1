from contextlib import asynccontextmanager

import aiohttp
import pytest
from msgspec.structs import replace

from localevents.config import Config, Http
from localevents.daemon.service import running_daemon
from tests.brokers import mosquitto
from tests.store.conftest import path, unbroken

__all__ = ["mosquitto", "path", "unbroken"]


@pytest.fixture
def start(path):
    """Runs a daemon in this process on free ports, and yields it with an HTTP client."""

    @asynccontextmanager
    async def started(config_file=None, **settings):
        config = replace(Config(database=path, http=Http(address="127.0.0.1:0")), **settings)
        async with (
            running_daemon(config, broker_port=0, config_file=config_file) as daemon,
            aiohttp.ClientSession(daemon.url) as client,
        ):
            yield daemon, client

    return started
