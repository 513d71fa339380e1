"""How to reach an MQTT broker, for both input and output."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import unquote

from localevents.config.secret import Secret
from localevents.config.values import Mistake, Section, Text, split_url
from localevents.records import UserError

if TYPE_CHECKING:
    import ssl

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
        return {
            "hostname": address.host,
            "port": address.port,
            "username": self.username or unquote(login.username or "") or None,
            "password": self.password.reveal() if self.password else unquote(login.password or "") or None,
            "tls_context": self._tls_context() if address.scheme == "mqtts" else None,
        }

    def _tls_context(self) -> "ssl.SSLContext":
        import ssl

        try:
            context = ssl.create_default_context(cafile=self.ca_file)
            if self.cert_file:
                context.load_cert_chain(self.cert_file, self.key_file)
        except OSError as error:
            raise UserError(f"cannot load the broker's ca_file, cert_file or key_file: {error}") from None
        return context
