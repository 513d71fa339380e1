"""Who may use the API and the live page: this machine's programs, or whoever has the token. Never another site."""

import hmac
import secrets
import socket
from ipaddress import ip_address
from urllib.parse import urlsplit

from aiohttp import web
from yarl import URL

from localevents.config import Http
from localevents.daemon.http.messages import Refusal
from localevents.records import UserError

PASS_COOKIE = "localevents_pass"
PASS_KEPT_S = 90 * 86_400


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


class NeedsToken(Refusal):
    def __init__(self, message: str) -> None:
        super().__init__(401, message, {"WWW-Authenticate": "Bearer"})


class Guard:
    """A browser that has signed in can use the pages and nothing else, so that a lost phone cannot erase or post."""

    def __init__(self, settings: Http) -> None:
        # Commands on this machine get a token of their own through a file, so the user's is never written to disk.
        self.local_token = secrets.token_urlsafe() if settings.token else None
        tokens = (settings.token.reveal(), self.local_token) if settings.token else ()
        self._tokens = [_as_bytes(token) for token in tokens if token]
        # It outlives a restart, and ends when the token is changed.
        self._pass = hmac.new(self._tokens[0], PASS_COOKIE.encode(), "sha256").hexdigest() if self._tokens else ""
        self._public = URL(settings.public_url).origin() if settings.public_url else None
        own = (settings.address, socket.gethostname()) if settings.token else (settings.address,)
        public = [self._public.raw_authority] if self._public else []
        self._names = {_host_name(host) for host in ("localhost", *own, *public, *settings.allowed_hosts)}

    def check_program(self, request: web.BaseRequest) -> None:
        # A browser names the page in Origin, or, for images and scripts, at least says that there is one.
        if "Origin" in request.headers or request.headers.get("Sec-Fetch-Site", "none") != "none":
            raise Refusal(403, "Web pages may not use this API.")
        self._check_host(request)
        if self._tokens and not self._bears_token(request):
            raise NeedsToken("Send the token, as 'Authorization: Bearer TOKEN'.")

    def check_site(self, request: web.BaseRequest) -> None:
        """A page is for the daemon's own pages to ask for, and for someone who follows a link to it, as from a chat."""
        headers = request.headers
        how = request.method, headers.get("Sec-Fetch-Mode"), headers.get("Sec-Fetch-Dest")
        from_here = headers.get("Sec-Fetch-Site", "none") in ("none", "same-origin")
        own_origin = "Origin" not in headers or self._is_own_origin(request)
        if not (own_origin and (from_here or how == ("GET", "navigate", "document"))):
            raise Refusal(403, "Other sites may not use this page.")
        self._check_host(request)

    def check_reader(self, request: web.BaseRequest) -> None:
        """A browser names a form's origin, so a form with the cookie and no origin is not this page's."""
        signed_in = hmac.compare_digest(_as_bytes(request.cookies.get(PASS_COOKIE, "")), self._pass.encode())
        signed_in &= request.method != "POST" or "Origin" in request.headers
        if self._tokens and not (signed_in or self._bears_token(request)):
            raise NeedsToken("Enter the daemon's token. It is needed once on each device.")

    def sign_in(self, request: web.BaseRequest, token: str, response: web.StreamResponse) -> None:
        if not self._tokens:
            return
        if not self._is_token(token):
            raise NeedsToken("That is not the token.")
        secure = request.headers.get("Origin", "").startswith("https:")
        # Under Strict, a link from a chat would come without it.
        response.set_cookie(PASS_COOKIE, self._pass, max_age=PASS_KEPT_S, httponly=True, samesite="Lax", secure=secure)

    def _bears_token(self, request: web.BaseRequest) -> bool:
        scheme, _, offered = request.headers.get("Authorization", "").partition(" ")
        return scheme.lower() == "bearer" and self._is_token(offered)

    def _is_token(self, offered: str) -> bool:
        return any(hmac.compare_digest(_as_bytes(offered.strip()), token) for token in self._tokens)

    def _is_own_origin(self, request: web.BaseRequest) -> bool:
        """A proxy may have changed the scheme, or the Host."""
        origin, host = request.headers["Origin"].lower(), request.headers.get("Host", "").lower()
        return origin in (f"http://{host}", f"https://{host}", self._public and str(self._public))

    def _check_host(self, request: web.BaseRequest) -> None:
        if "Host" in request.headers and not self._is_own_host(_host_name(request.headers["Host"])):
            raise Refusal(403, "The Host header is not a name of this daemon. Add it to allowed_hosts under [http].")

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
