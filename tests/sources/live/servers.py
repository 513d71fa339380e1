"""Loopback servers that speak each service's protocol, and model-written messages for them to send."""

import asyncio
import hashlib
import json
import time
from contextlib import suppress

import nostr_sdk
from aiohttp import web

from localevents.records import from_micros

COLLECTION = "app.bsky.feed.post"
NOON = 1_700_000_000


def line(id, text=None, **more):
    return json.dumps({"id": str(id), "time": "2023-11-14T22:13:20Z", "text": text or f"post {id}", **more}) + "\n"


def commit(second, text=None, *, rkey=None, did="did:plc:ann", operation="create", created=None, **record):
    micros = (NOON + second) * 10**6
    body = {"rev": "1", "operation": operation, "collection": COLLECTION, "rkey": rkey or f"k{second}"}
    if operation != "delete":
        created = created or from_micros(micros).isoformat()
        body["record"] = {"$type": COLLECTION, "text": text or f"post {second}", "createdAt": created, **record}
    return {"did": did, "time_us": micros, "kind": "commit", "commit": body}


def account(second, did, status):
    body = {"did": did, "active": status is None, "seq": 7, **({"status": status} if status else {})}
    return {"did": did, "time_us": (NOON + second) * 10**6, "kind": "account", "account": body}


def identity(second, did, handle):
    body = {"did": did, "handle": handle, "seq": 7}
    return {"did": did, "time_us": (NOON + second) * 10**6, "kind": "identity", "identity": body}


def version_2(frame, seq=1):
    kind = frame["kind"]
    payload = {"$type": f"network.bsky.jetstream.subscribeEvents#{kind}", "seq": seq, "did": frame["did"]}
    payload["time"] = from_micros(frame["time_us"]).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
    return {"$type": "message", "payload": payload | (frame["commit"] if kind == "commit" else {kind: frame[kind]})}


def status(id, content=None, **more):
    return {
        "id": str(id),
        "created_at": from_micros((NOON + id) * 10**6).isoformat(),
        "content": content if content is not None else f"<p>post {id}</p>",
        "spoiler_text": "",
        "visibility": "public",
        "url": f"https://town.example/@ann/{id}",
        "account": {"acct": "ann", "url": "https://town.example/@ann"},
        "tags": [],
        **more,
    }


def note(created_at, content="", *, kind=1, tags=(), secret="a" * 64):
    keys = nostr_sdk.Keys.parse(secret)
    pubkey = keys.public_key().to_hex()
    body = json.dumps([0, pubkey, created_at, kind, list(tags), content], separators=(",", ":"), ensure_ascii=False)
    id = hashlib.sha256(body.encode())
    event = {"pubkey": pubkey, "created_at": created_at, "kind": kind, "tags": list(tags), "content": content}
    return {"id": id.hexdigest(), **event, "sig": keys.sign_schnorr(id.digest())}


def atom(*entries):
    body = "".join(
        f"<entry><id>{id}</id><title>{title}</title><published>2023-11-14T22:13:20Z</published>"
        "<georss:point>53.8 -1.55</georss:point></entry>"
        for id, title in entries
    )
    return f'<feed xmlns="http://www.w3.org/2005/Atom" xmlns:georss="http://www.georss.org/georss">{body}</feed>'


class Server:
    """`refusals` are given to the next requests, one each, in place of the real answers."""

    def __init__(self):
        self.requests, self.sockets, self.refusals = [], [], []

    async def __aenter__(self):
        self._runner = web.ServerRunner(web.Server(self._handle), shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.address = f"127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()

    async def _handle(self, request):
        self.requests.append(request)
        return self.refusals.pop(0) if self.refusals else await self.answer(request)

    async def stream(self, request, opening=(), on_message=None):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        with suppress(ConnectionError):
            for frame in opening:
                await socket.send_json(frame)
            self.sockets.append(socket)
            try:
                async for message in socket:
                    await on_message(socket, json.loads(message.data))
            finally:
                self.sockets.remove(socket)
        return socket

    async def send(self, *frames):
        for socket in list(self.sockets):
            with suppress(ConnectionError):
                for frame in frames:
                    await socket.send_str(frame if isinstance(frame, str) else json.dumps(frame))

    async def hang_up(self):
        await asyncio.gather(*(socket.close() for socket in list(self.sockets)))


class Jetstream(Server):
    """Version 1 is the older server. The newer numbers its frames, and starts too early when it is given a time."""

    def __init__(self, version=1):
        super().__init__()
        self.version, self.history, self.first_seq = version, [], 1

    def toml(self, more=""):
        path = "subscribe" if self.version == 1 else "xrpc/network.bsky.jetstream.subscribeEvents"
        return f'[[sources]]\ntype = "jetstream"\nurl = "ws://{self.address}/{path}"\n{more}\n'

    def _wire(self, start):
        frames = list(enumerate(self.history, self.first_seq))[start:]
        return [frame if self.version == 1 else version_2(frame, seq) for seq, frame in frames]

    async def answer(self, request):
        if request.query.get("wantedCollections" if self.version == 1 else "collections") != COLLECTION:
            return web.Response(status=400)
        cursor = int(request.query.get("cursor", 10**18))
        if self.version == 1 or cursor == 10**18:
            return await self.stream(request, [frame for frame in self.history if frame["time_us"] >= cursor])
        if cursor < self.first_seq:
            return web.Response(status=400)
        return await self.stream(request, self._wire(cursor - self.first_seq if cursor < 10**15 else 0))

    async def publish(self, *frames):
        self.history += frames
        await self.send(*self._wire(-len(frames)))


class Resolver(Server):
    def __init__(self, dids):
        super().__init__()
        self.dids = dids

    def toml(self, **lists):
        settings = "".join(f"{name} = {json.dumps(authors)}\n" for name, authors in lists.items())
        return f'resolver = "http://{self.address}"\n[detection]\n{settings}'

    async def answer(self, request):
        assert request.path == "/xrpc/com.atproto.identity.resolveHandle"
        if did := self.dids.get(request.query["handle"]):
            return web.json_response({"did": did})
        return web.json_response({"error": "InvalidRequest", "message": "Unable to resolve handle"}, status=400)


class Mastodon(Server):
    def __init__(self, token=None):
        super().__init__()
        self.token, self.history, self.subscriptions, self.page_refusals = token, [], [], []
        self.streaming, self.access = self, {}

    def toml(self, more=""):
        return f'[[sources]]\ntype = "mastodon"\nurl = "http://{self.address}"\n{more}\n'

    async def answer(self, request):
        if request.path == "/api/v2/instance":
            urls = {"streaming": f"ws://{self.streaming.address}"}
            return web.json_response({"configuration": {"urls": urls, "timelines_access": self.access}})
        if self.token and request.headers.get("Authorization") != f"Bearer {self.token}":
            return web.json_response({"error": "Missing access token"}, status=401)
        if request.path == "/api/v1/streaming":
            self.subscriptions.append(dict(request.query))
            return await self.stream(request, on_message=self._subscribe)
        if request.path.startswith("/api/v1/statuses"):
            if ids := request.query.getall("id[]", []):
                return web.json_response(
                    [s for s in self.history if s["id"] in ids], status=200 if len(ids) <= 20 else 422
                )
            return web.json_response({"error": "Not Found"}, status=404)
        if self.page_refusals:
            return self.page_refusals.pop(0)
        tag = request.path.partition("/timelines/tag/")[2]
        later = [status for status in self.history if int(status["id"]) > int(request.query["min_id"])]
        wanted = [status for status in later if not tag or {"name": tag} in status["tags"]]
        return web.json_response(wanted[: min(int(request.query["limit"]), 40)][::-1])

    async def _subscribe(self, socket, message):
        assert message.pop("type") == "subscribe"
        self.subscriptions.append(message)

    async def emit(self, event, payload):
        data = payload if isinstance(payload, str) else json.dumps(payload)
        await self.send({"stream": ["public"], "event": event, "payload": data})

    async def publish(self, *statuses):
        self.history += statuses
        for status in statuses:
            await self.emit("update", status)


class Relay(Server):
    """It caps each page at `cap` events, whatever was asked for."""

    def __init__(self, cap=25):
        super().__init__()
        self.cap, self.history, self.open = cap, [], {}
        self.now = int(time.time())

    def toml(self, more=""):
        return f'[[sources]]\ntype = "nostr"\nurl = "ws://{self.address}"\n{more}\n'

    async def answer(self, request):
        return await self.stream(request, on_message=self._answer)

    async def _answer(self, socket, message):
        verb, name, *filters = message
        if verb == "CLOSE":
            del self.open[socket, name]
            return await socket.send_json(["CLOSED", name, ""])
        self.open[socket, name] = filters
        for wanted in filters:
            found = sorted((e for e in self.history if _matches(e, wanted)), key=lambda e: -e["created_at"])
            for event in found[: min(self.cap, wanted["limit"])]:
                await socket.send_json(["EVENT", name, event])
        return await socket.send_json(["EOSE", name])

    async def publish(self, *events):
        self.history += events
        for event in events:
            for (socket, name), filters in list(self.open.items()):
                if socket in self.sockets and any(_matches(event, wanted) for wanted in filters):
                    await socket.send_json(["EVENT", name, event])


def _matches(event, wanted):
    in_time = wanted["since"] <= event["created_at"] <= wanted.get("until", 10**12)
    in_place = "#g" not in wanted or any(["g", cell] in event["tags"] for cell in wanted["#g"])
    return event["kind"] in wanted["kinds"] and in_time and in_place


class Feed(Server):
    def __init__(self, body=""):
        super().__init__()
        self.body, self.unchanged = body, 0

    def toml(self, more=""):
        return f'[[sources]]\ntype = "feed"\nurl = "http://{self.address}/feed?key=hunter2"\nevery_s = 0.02\n{more}\n'

    async def answer(self, request):
        tag = f'W/"{hashlib.sha256(self.body.encode()).hexdigest()}"'
        if request.headers.get("If-None-Match") == tag:
            self.unchanged += 1
            return web.Response(status=304)
        return web.Response(text=self.body, headers={"ETag": tag, "Last-Modified": "Tue, 14 Nov 2023 22:13:20 GMT"})
