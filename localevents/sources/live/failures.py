"""What to say about a source's failure."""

import asyncio
import logging
import os
import ssl
import traceback

import aiohttp
import aiomqtt

from localevents.records import UserError
from localevents.retry import Failure
from localevents.text.display import one_line

log = logging.getLogger(__name__)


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
