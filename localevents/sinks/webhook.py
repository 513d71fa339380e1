"""Posts notices to a URL. The URL is a secret, so no message here repeats it or anything that the server says."""

import os
import re
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from functools import partial
from http import HTTPStatus

import aiohttp
import msgspec
from yarl import URL

from localevents.config import Webhook
from localevents.records import UserError
from localevents.sinks import cap, chat
from localevents.sinks.delivery import Delivery, Rejected, Undelivered
from localevents.sinks.notices import Change, Notice
from localevents.sinks.sink import Outbox, SinkState

ANSWER_S = 15
LONGEST_DELAY_S = 60
MISCONFIGURED_DELAY_S = 900
LONGEST_RETRY_AFTER_S = 3600
DISCORD_GONE_DELAY_S = 86_400  # Discord restricts senders that keep calling a deleted webhook


class WebhookSink:
    def __init__(self, webhook: Webhook) -> None:
        self._format = webhook.format
        self._headers = {"Content-Type": cap.MEDIA_TYPE if webhook.format == "cap" else "application/json"}
        try:
            self._url = URL(webhook.url.reveal())
        except ValueError:
            raise UserError(f"the url of the webhook {webhook.name!r} is not a valid URL") from None
        if webhook.token:
            self._headers["Authorization"] = f"Bearer {webhook.token.reveal()}"
            if self._url.user or self._url.password or not self._headers["Authorization"].isprintable():
                raise UserError(f"the token of the webhook {webhook.name!r} must be one line, with no login in the url")
        if webhook.format == "discord":
            self._url = self._url.update_query(wait="true")  # otherwise it reports success before it has tried
        if webhook.format == "ntfy":
            folder, _, self._topic = self._url.path.rstrip("/").rpartition("/")
            if not re.fullmatch(r"[-\w]{1,64}", self._topic, re.ASCII):
                raise UserError(
                    f"the url of the webhook {webhook.name!r} must end in a topic: https://ntfy.sh/my-topic"
                )
            self._url = self._url.with_path(f"{folder}/", keep_query=True)

    async def run(self, outbox: Outbox, state: SinkState) -> None:
        delivery = Delivery(outbox, state, LONGEST_DELAY_S)
        await delivery.keep_trying(partial(delivery.drain, self._send))

    async def test(self, notice: Notice) -> str:
        return f"answered {await self._post(notice)}"

    async def _send(self, change: Change, notice: Notice | None) -> bool:
        if notice is None or not (notice.wakes or self._format in ("json", "cap")):
            return False
        await self._post(notice)
        return True

    async def _post(self, notice: Notice) -> str:
        """A connection each time: alerts are rare, and one kept open would be found dead."""
        headers = self._headers | {"Idempotency-Key": f"{notice.event.id}.{notice.event.revision}"}
        try:
            async with (
                aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(ANSWER_S), trust_env=True) as session,
                session.post(self._url, data=self._body(notice), headers=headers, allow_redirects=False) as response,
            ):
                return self._judge(response.status, response.headers.get("Retry-After", ""))
        except TimeoutError:
            raise Undelivered(f"no answer in {ANSWER_S:g} seconds") from None
        except aiohttp.ClientSSLError:
            raise Undelivered("no trusted TLS connection. Check the url, or name your CA in SSL_CERT_FILE") from None
        except aiohttp.ClientConnectorDNSError:
            raise Undelivered("the host's name was not found") from None
        except aiohttp.ClientConnectorError as error:
            raise Undelivered(f"cannot connect: {os.strerror(error.errno) if error.errno else 'no route'}") from None
        except aiohttp.ClientError as error:
            raise Undelivered(f"no proper answer ({type(error).__name__})") from None

    def _body(self, notice: Notice) -> bytes:
        match self._format:
            case "json":
                return notice.to_json()
            case "cap":
                return cap.message(notice)
            case "ntfy":
                return msgspec.json.encode(chat.ntfy(notice, self._topic))
            case "slack":
                return msgspec.json.encode(chat.slack(notice))
            case "discord":
                return msgspec.json.encode(chat.discord(notice))

    def _judge(self, status: int, retry_after: str) -> str:
        answer = f"HTTP {status}"
        with suppress(ValueError):
            answer += f" {HTTPStatus(status).phrase}"
        if 200 <= status < 300:
            return answer
        if status in (400, 409, 413, 422):
            raise Rejected(f"{answer}. Check that the format is the one that the receiver expects")
        if status in (408, 425, 429) or status >= 500:
            raise Undelivered(answer, _seconds(retry_after))
        if status == 404 and self._format == "discord":
            raise Undelivered(f"{answer}. The webhook has been deleted: set a new url", DISCORD_GONE_DELAY_S)
        advice = "Redirects are not followed: set the final url" if status < 400 else "Check the url and the token"
        raise Undelivered(f"{answer}. {advice}", MISCONFIGURED_DELAY_S)


def _seconds(retry_after: str) -> float:
    """The header is a number of seconds or a date."""
    seconds = 0.0
    try:
        seconds = float(retry_after)
    except ValueError:
        with suppress(ValueError, OverflowError):
            seconds = parsedate_to_datetime(retry_after).timestamp() - time.time()
    return min(seconds, LONGEST_RETRY_AFTER_S) if seconds > 0 else 0
