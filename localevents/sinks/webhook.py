"""Posts messages to a URL. The URL is a secret, so no error here repeats it or anything that the server says."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from http import HTTPStatus

import aiohttp
import msgspec
from yarl import URL

from localevents.config import Webhook
from localevents.config.tls import shared_tls_context
from localevents.records import UserError
from localevents.retry import Failure, asked_wait_s
from localevents.sinks import cap, chat, messages
from localevents.sinks.cards import Card, card
from localevents.sinks.messages import Message
from localevents.sinks.notices import Notice
from localevents.sinks.sink import MISCONFIGURED_DELAY_S, Context, Rejected, Sink

ANSWER_S = 15
BETWEEN_POSTS_S = 30  # a common word must not use up the messages that a chat allows, nor its readers' patience
DISCORD_GONE_DELAY_S = 86_400  # Discord restricts senders that keep calling a deleted webhook


class WebhookSink(Sink):
    def __init__(self, webhook: Webhook, context: Context) -> None:
        self.type, self._is_chat, self._context = webhook.format, webhook.is_chat, context
        self.between_posts_s = BETWEEN_POSTS_S if webhook.is_chat else 0
        self.renew_after = cap.RENEW_AFTER if webhook.format == "cap" else None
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

    def takes(self, message: Message) -> bool:
        if self._is_chat:
            return super().takes(message)
        return message.reason != "revised" if isinstance(message, Notice) else self.type != "cap"

    async def send(self, message: Message) -> str:
        key = messages.key(message)
        if self.type == "json":
            return await self._post(messages.to_json(message), key)
        if self.type == "cap":
            assert isinstance(message, Notice)
            return await self._post(cap.message(message, self._context.cap_sender), key)
        shown = card(message, self._context)
        if shown.picture:
            with suppress(Rejected):  # Slack refuses the whole message if it cannot fetch a picture
                return await self._post(self._for_chat(shown), key)
        return await self._post(self._for_chat(shown._replace(picture=None)), key)

    def _for_chat(self, shown: Card) -> bytes:
        return msgspec.json.encode(
            chat.ntfy(shown, self._topic) if self.type == "ntfy" else chat.FORMATS[self.type](shown)
        )

    async def _post(self, body: bytes, key: str) -> str:
        """A connection each time: alerts are rare, and one kept open would be found dead."""
        headers = self._headers | {"Idempotency-Key": key}
        connector = aiohttp.TCPConnector(ssl=shared_tls_context())
        try:
            async with (
                aiohttp.ClientSession(
                    connector=connector, timeout=aiohttp.ClientTimeout(ANSWER_S), trust_env=True
                ) as session,
                session.post(self._url, data=body, headers=headers, allow_redirects=False) as response,
            ):
                return f"answered {self._judge(response.status, response.headers)}"
        except TimeoutError:
            raise Failure(f"no answer in {ANSWER_S:g} seconds") from None
        except aiohttp.ClientSSLError:
            raise Failure("no trusted TLS connection. Check the url, or name your CA in SSL_CERT_FILE") from None
        except aiohttp.ClientConnectorDNSError:
            raise Failure("the host's name was not found") from None
        except aiohttp.ClientConnectorError as error:
            raise Failure(f"cannot connect: {os.strerror(error.errno) if error.errno else 'no route'}") from None
        except aiohttp.ClientError as error:
            raise Failure(f"no proper answer ({type(error).__name__})") from None

    def _judge(self, status: int, headers: Mapping[str, str]) -> str:
        answer = f"HTTP {status}"
        with suppress(ValueError):
            answer += f" {HTTPStatus(status).phrase}"
        if 200 <= status < 300:
            return answer
        if status == 400 and self.type == "discord":
            raise Rejected(f"{answer}. Check the format. The url of a forum channel must end in ?thread_id=ID")
        if status in (400, 409, 413, 422):
            raise Rejected(f"{answer}. Check that the format is the one that the receiver expects")
        if status in (408, 425, 429) or status >= 500:
            raise Failure(answer, asked_wait_s(headers))
        if status == 404 and self.type == "discord":
            raise Failure(f"{answer}. The webhook has been deleted: set a new url", DISCORD_GONE_DELAY_S)
        advice = "Redirects are not followed: set the final url" if status < 400 else "Check the url and the token"
        raise Failure(f"{answer}. {advice}", MISCONFIGURED_DELAY_S)
