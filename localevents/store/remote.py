"""Reaching a running daemon over HTTP, and the small file beside its database that says where it is."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection, InvalidURL
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote, urlsplit

import msgspec
import pyarrow as pa

from localevents.records import UserError
from localevents.store.actions import EventAction
from localevents.store.corrections import Correction, Merger
from localevents.store.database import Unavailable, beside
from localevents.store.reader import Reader
from localevents.store.results import read_result
from localevents.store.rules import Rule
from localevents.store.sandbox import Params
from localevents.store.verdicts import Judgement

TOKEN_VARIABLE = "LOCALEVENTS_TOKEN"
ARROW = "application/vnd.apache.arrow.stream"
MSGPACK = "application/msgpack"  # unlike JSON, it keeps a parameter that is a time a time
TIMEOUT_S = 90
ENDPOINTS = {Judgement: "verdict", Correction: "correction", Merger: "merge"}


class DaemonAddress(msgspec.Struct, frozen=True):
    url: str
    token: str | None

    @classmethod
    def find(cls, database: Path) -> Self | None:
        try:
            return msgspec.json.decode(beside(database, "daemon").read_bytes(), type=cls)
        except (OSError, msgspec.DecodeError):
            return None

    def publish(self, database: Path) -> None:
        """Only the daemon's own user can read it."""
        self.withdraw(database)
        with os.fdopen(os.open(beside(database, "daemon"), os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.write(msgspec.json.encode(self))

    @staticmethod
    def withdraw(database: Path) -> None:
        beside(database, "daemon").unlink(missing_ok=True)


class DaemonReader(Reader):
    def __init__(self, address: DaemonAddress) -> None:
        self._token = address.token
        try:
            self._parts = urlsplit(address.url if "://" in address.url else f"http://{address.url}")
            self._connection().close()
        except (ValueError, KeyError, InvalidURL):
            raise UserError("The daemon's URL should look like http://127.0.0.1:8080") from None
        self.url = self._parts.geturl()

    @contextmanager
    def stream(self, sql: str, params: Params = (), *, own: bool = True) -> Iterator[pa.RecordBatchReader]:
        """`own` is false for a query that a user wrote."""
        with self._request("POST", "/sql", {"sql": sql, "params": params, "own": own}) as response:
            yield read_result(response, self._reaching)

    def health(self) -> dict[str, Any]:
        return self._call("GET", "/health")

    def forget(self, author: str, source: str | None) -> int:
        """Returns how many posts were erased. It can take as long as copying the database."""
        return self._call("POST", "/forget", {"author": author, "source": source}, timeout_s=None)["erased"]

    def resend(self, sink: str | None, discard: bool) -> int:
        """Returns how many refused messages were queued again, or discarded."""
        return self._call("POST", "/resend", {"sink": sink, "discard": discard})["messages"]

    def _act(self, event_id: str, action: EventAction) -> None:
        self._call("POST", f"/events/{quote(event_id, safe='')}/{ENDPOINTS[type(action)]}", action)

    def _set_rule(self, rule: Rule) -> None:
        self._call("POST", "/rules", rule)

    def _call(self, method: str, path: str, body: object = None, timeout_s: float | None = TIMEOUT_S) -> Any:
        with self._request(method, path, body, timeout_s) as response, self._reaching():
            return msgspec.json.decode(response.read())

    @contextmanager
    def _request(
        self, method: str, path: str, body: object, timeout_s: float | None = TIMEOUT_S
    ) -> Iterator[HTTPResponse]:
        headers = {"Content-Type": MSGPACK, "Accept": f"{ARROW}, application/json"}
        if self._token:
            headers["Authorization"] = f"Bearer {self._token}"
        with closing(self._connection(timeout_s)) as connection:
            with self._reaching():
                content = None if body is None else msgspec.msgpack.encode(body)
                connection.request(method, self._parts.path.rstrip("/") + path, content, headers)
                response = connection.getresponse()
                if response.status == 401:
                    raise UserError(f"The daemon at {self.url} needs its token. Set it in {TOKEN_VARIABLE}.")
                if response.status != 200:
                    message = msgspec.json.decode(response.read())["error"]
                    raise Unavailable(message) if response.status == 503 else UserError(message)
            yield response

    def _connection(self, timeout_s: float | None = None) -> HTTPConnection:
        kind = {"http": HTTPConnection, "https": HTTPSConnection}[self._parts.scheme]
        return kind(self._parts.netloc, timeout=timeout_s)

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except (OSError, HTTPException, StopIteration) as error:
            reason = getattr(error, "strerror", None) or str(error) or "it stopped answering"
            raise Unavailable(f"Cannot reach the daemon at {self.url}: {reason}. Is it running?") from None
        except (ValueError, KeyError, TypeError):
            raise Unavailable(f"What answers at {self.url} is not a localevents daemon.") from None
