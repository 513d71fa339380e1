"""When to try again after a failure, and what to say about it."""

import asyncio
import logging
import os
import random
import ssl
import traceback

import aiohttp
import aiomqtt

from localevents.records import UserError
from localevents.sources.live.source import Failure
from localevents.text.display import one_line

FIRST_DELAY_S = 1.0
LONGEST_DELAY_S = 60.0

log = logging.getLogger(__name__)


class Backoff:
    """Delays that double up to a limit, spread at random so that clients of one server do not return together."""

    def __init__(self, longest_s: float = LONGEST_DELAY_S) -> None:
        self._delay_s, self._longest_s = FIRST_DELAY_S, longest_s

    def reset(self) -> None:
        self._delay_s = FIRST_DELAY_S

    def next_delay_s(self) -> float:
        delay_s, self._delay_s = self._delay_s, min(2 * self._delay_s, self._longest_s)
        return delay_s * random.uniform(0.5, 1)


def stop_if_cancelled() -> None:
    """On Python 3.11, `wait_for` (which aiomqtt uses) and task groups can swallow a cancellation."""
    if (task := asyncio.current_task()) and task.cancelling():
        raise asyncio.CancelledError


def describe(error: Exception) -> str:
    """One line for the log and /health. HTTP errors and unknown ones may hold a URL, so their text is left out."""
    match error:
        case Failure() | UserError() | aiomqtt.MqttError():
            return one_line(str(error), 300)
        case aiohttp.ClientResponseError():
            return f"the server's answer cannot be used (HTTP {error.status})"
        case aiohttp.ClientConnectorCertificateError():
            return f"the certificate of {error.host} is not trusted"
        case aiohttp.ClientConnectorDNSError():
            return f"cannot find the host {error.host}"
        case TimeoutError():
            return "no answer in time"
        case aiohttp.ClientSSLError() | ssl.SSLError():
            return "TLS failed"
        case OSError(errno=int(number)) if number > 0:
            return ": ".join(filter(None, (error.filename and str(error.filename), os.strerror(number))))
        case aiohttp.ClientError() | OSError():
            return f"the connection failed ({type(error).__name__})"
    log.error("Unexpected %s:\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
    return f"unexpected {type(error).__name__}"
