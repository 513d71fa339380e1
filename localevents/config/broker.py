"""How to reach an MQTT broker, for both input and output."""

import secrets
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from localevents.config.secret import Secret
from localevents.config.tls import tls_context
from localevents.config.values import Mistake, Section, Text, split_url

DEFAULT_PORTS = {"mqtt": 1883, "mqtts": 8883}


class BrokerAddress(NamedTuple):
    """A broker's URL without its login, safe to show."""

    scheme: str
    host: str
    port: int

    def __str__(self) -> str:
        return f"{self.scheme}://{f'[{self.host}]' if ':' in self.host else self.host}:{self.port}"


class Broker(Section, frozen=True, kw_only=True):
    """With no `url`, the daemon fills in its own broker's."""

    url: Secret | None = None  # mqtt://[user:password@]host[:port], or mqtts:// for TLS
    username: str | None = None
    password: Secret | None = None
    ca_file: Path | None = None
    cert_file: Path | None = None
    key_file: Path | None = None
    client_id: Text | None = None

    def check_secrets(self) -> None:
        if self.url and self.address().scheme != "mqtts" and (self.ca_file or self.cert_file):
            raise Mistake("must start with mqtts://, or the certificates are not used", "url")

    def address(self) -> BrokerAddress:
        parts = split_url(self.url.reveal() if self.url else "", *DEFAULT_PORTS)
        return BrokerAddress(parts.scheme, parts.hostname or "", parts.port or DEFAULT_PORTS[parts.scheme])

    def client_options(self) -> dict[str, Any]:
        """Keyword arguments for `aiomqtt.Client`: address, login and TLS. They hold the password."""
        address = self.address()
        login = split_url(self.url.reveal() if self.url else "", *DEFAULT_PORTS)
        is_secure = address.scheme == "mqtts"
        return {
            "hostname": address.host,
            "port": address.port,
            "username": self.username or unquote(login.username or "") or None,
            "password": self.password.reveal() if self.password else unquote(login.password or "") or None,
            "tls_context": tls_context(self.ca_file, self.cert_file, self.key_file) if is_secure else None,
        }

    def identifier(self, purpose: str = "") -> str:
        """A client id. Brokers cut off a connection when another takes its id, so each purpose has its own."""
        if not self.client_id:
            return f"localevents-{secrets.token_hex(5)}"
        return f"{self.client_id}-{purpose}" if purpose else self.client_id
