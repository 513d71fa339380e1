"""Who may use the API: this machine's programs, or whoever has the token. Never a web page."""

import hmac
import secrets
import socket
from ipaddress import ip_address
from urllib.parse import urlsplit

from aiohttp import web

from localevents.config import Http
from localevents.daemon.http.messages import Refusal
from localevents.records import UserError


def listen(settings: Http) -> socket.socket:
    """Binds the address. Anything but loopback needs a token."""
    host, _, port = settings.address.rpartition(":")
    try:
        if not (port.isdecimal() and ":" in settings.address):
            raise ValueError
        family, *_, address = min(socket.getaddrinfo(host.strip("[]") or "127.0.0.1", port, type=socket.SOCK_STREAM))
    except (OSError, ValueError):
        raise UserError(
            f"{settings.address!r} is no address to listen on. Give HOST:PORT, as in 127.0.0.1:8080"
        ) from None
    if not ip_address(address[0]).is_loopback and not (settings.token and settings.token.reveal()):
        raise UserError(
            f"Listening on {settings.address} would let other machines read and post without a password. "
            "Set LOCALEVENTS_TOKEN, or token under [http] in the configuration; or listen on 127.0.0.1."
        )
    try:
        return socket.create_server(address, family=family, backlog=1024)
    except OSError as error:
        reason = (error.strerror or "").partition(" (")[0]
        raise UserError(f"Cannot listen on {settings.address}: {reason}. Choose another with --http.") from None


def local_url(listener: socket.socket) -> str:
    """Where this machine's own programs reach it."""
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


class Guard:
    def __init__(self, settings: Http) -> None:
        # Commands on this machine get a token of their own through a file, so the user's is never written to disk.
        self.local_token = secrets.token_urlsafe() if settings.token else None
        tokens = (settings.token.reveal(), self.local_token) if settings.token else ()
        self._tokens = [_as_bytes(token) for token in tokens if token]
        own = (settings.address, socket.gethostname()) if settings.token else (settings.address,)
        self._names = {_host_name(host) for host in ("localhost", *own, *settings.allowed_hosts)}

    def check(self, request: web.BaseRequest) -> None:
        headers = request.headers
        # A browser names the page in Origin, or, for images and scripts, at least says that there is one.
        if "Origin" in headers or headers.get("Sec-Fetch-Site", "none") != "none":
            raise Refusal(403, "Web pages may not use this API.")
        if "Host" in headers and not self._is_own_host(_host_name(headers["Host"])):
            raise Refusal(403, "The Host header is not a name of this daemon. Add it to allowed_hosts under [http].")
        if self._tokens:
            scheme, _, offered = headers.get("Authorization", "").partition(" ")
            given = _as_bytes(offered.strip())
            if scheme.lower() != "bearer" or not any(hmac.compare_digest(given, token) for token in self._tokens):
                raise Refusal(401, "Send the token, as 'Authorization: Bearer TOKEN'.", {"WWW-Authenticate": "Bearer"})

    def _is_own_host(self, name: str) -> bool:
        """A page can reach us under its own name by changing what that name resolves to, but not under an address."""
        if name and name in self._names:
            return True
        try:
            return ip_address(name).is_loopback or bool(self._tokens)
        except ValueError:
            return False


def _host_name(authority: str) -> str:
    try:
        return (urlsplit(f"//{authority}").hostname or "").removesuffix(".")
    except ValueError:
        return ""


def _as_bytes(token: str) -> bytes:
    return token.encode(errors="surrogateescape")
