"""Finds the DIDs of the Bluesky accounts that the user names by handle. Posts carry only DIDs."""

import asyncio
import logging
from contextlib import suppress

import aiohttp
import msgspec
from yarl import URL

from localevents.config.authors import DID, as_handle
from localevents.config.schema import HANDLES_SOURCE
from localevents.config.sources import JetstreamSource
from localevents.retry import Backoff, Failure
from localevents.sources.formats.checks import NO_POSTS
from localevents.sources.formats.frames import decode
from localevents.sources.formats.parsed import Parsed
from localevents.sources.live import web
from localevents.sources.live.failures import describe
from localevents.sources.live.source import Intake, SourceState

CHECK_S = 1  # for a change to the lists
FIRST_ROUND_S = 10  # how long Jetstream waits, so that a trusted account's first post counts as trusted
LONGEST_DELAY_S = 900  # a misspelt handle stays misspelt

log = logging.getLogger(__name__)


class Handles:
    """A handle stays with the account that it first named: one that is given up can be taken by anyone.

    Nothing is asked of any server unless a list holds a handle.
    """

    def __init__(self, intake: Intake, states: dict[str, SourceState]) -> None:
        self.names: dict[str, str] = {}  # each account's present handle, by its DID
        self._intake, self._states = intake, states
        self._state = SourceState(name=HANDLES_SOURCE, type="resolver")
        self._wanted: set[str] = set()
        self._claims: dict[str, str] = {}  # from identity events, by DID; nobody has checked them
        self._claims_waiting = False
        self._tried = asyncio.Event()

    async def first_round(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(FIRST_ROUND_S):
                await self._tried.wait()

    def hear(self, did: str, claimed: str) -> None:
        handle = as_handle(claimed)
        if handle and (did in self.names or handle in self._wanted) and self.names.get(did) != handle:
            self._claims[did] = handle
            self._claims_waiting = True

    async def keep_current(self, source: JetstreamSource) -> None:
        backoff = Backoff(LONGEST_DELAY_S)
        while True:
            self._claims_waiting = False
            self._wanted, delay_s = self._listed(source), None
            try:
                await self._catch_up(source)
                self._report("")
                backoff.reset()
            except Exception as error:
                self._report(describe(error))
                delay_s = backoff.next_delay_s(error)
            self._tried.set()
            with suppress(TimeoutError):
                async with asyncio.timeout(delay_s):
                    while self._listed(source) == self._wanted and not self._claims_waiting:
                        await asyncio.sleep(CHECK_S)

    def _listed(self, source: JetstreamSource) -> set[str]:
        settings = self._intake.settings
        authors = (*settings.trusted_authors, *settings.muted_authors) if source.resolve_handles else ()
        return set(filter(None, map(as_handle, authors)))

    async def _catch_up(self, source: JetstreamSource) -> None:
        dids = {handle: did for handle, did in self._intake.handles.items() if handle in self._wanted}
        stored = msgspec.json.decode(await self._intake.cursor(HANDLES_SOURCE) or "{}", type=dict[str, str])
        self._name(dids, stored)
        try:
            if self._wanted - dids.keys() or self._claims:
                async with web.open_session() as session:
                    await self._ask(session, URL(source.resolver.reveal()), dids)
        finally:
            self._name(dids, dict(self.names))
            if dids != self._intake.handles:
                await self._intake.resolve(dids)
        if self.names != stored:
            names = msgspec.json.encode(self.names).decode()
            await self._intake.deliver(HANDLES_SOURCE, Parsed(NO_POSTS), names, only_in_area=False)
        if unknown := sorted(self._wanted - dids.keys()):
            raise Failure(f"no Bluesky account is called {', '.join(unknown)}. Check the spelling, or give its DID")

    async def _ask(self, session: aiohttp.ClientSession, server: URL, dids: dict[str, str]) -> None:
        for handle in sorted(self._wanted - dids.keys()):
            if did := await _resolve(session, server, handle):
                dids[handle] = did
                log.info("The Bluesky handle %s is %s", handle, did)
        while self._claims:
            did, handle = self._claims.popitem()
            if dids.get(handle, did) != did:
                if await _resolve(session, server, handle) == did:
                    self._warn(f"{handle} now belongs to another account, {did}. The lists still mean {dids[handle]}")
            elif did in self.names and await _resolve(session, server, handle) == did:
                self._warn(f"{self.names[did]} is now called {handle}. The lists still mean that account, {did}")
                self.names[did] = handle

    def _name(self, dids: dict[str, str], present: dict[str, str]) -> None:
        self.names.clear()
        self.names.update({did: present.get(did, handle) for handle, did in dids.items()})

    def _warn(self, message: str) -> None:
        self._state.last_warning = message
        log.warning("The Bluesky handle %s", message)

    def _report(self, problem: str) -> None:
        """It is listed among the sources, since a trusted account that is not recognised is a source unheard."""
        if problem and problem != self._state.detail:
            log.warning("Source %s: failed, %s", HANDLES_SOURCE, problem)
        self._state.state, self._state.detail = "failed" if problem else "live", problem
        if self._wanted:
            self._states[HANDLES_SOURCE] = self._state
        else:
            self._states.pop(HANDLES_SOURCE, None)


async def _resolve(session: aiohttp.ClientSession, server: URL, handle: str) -> str | None:
    """None if the server knows no such handle."""
    try:
        url = (server / "xrpc/com.atproto.identity.resolveHandle").with_query(handle=handle)
        async with session.get(url) as response:
            if response.status == 400:
                return None
            match decode(await web.read_body(response)):
                case {"did": str(did)} if DID.fullmatch(did):
                    return did
        raise ValueError
    except ValueError:
        reason, wait_s = "its answer holds no DID", 0.0
    except (Failure, aiohttp.ClientError, OSError) as error:
        reason, wait_s = describe(error), getattr(error, "wait_s", 0)
    raise Failure(f"cannot look up {handle} at {server.host}: {reason}. Set another resolver, or give its DID", wait_s)
