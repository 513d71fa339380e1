import pytest
from aiohttp import web
from msgspec.structs import replace

from tests.brokers import until
from tests.sources.live.servers import Jetstream, Resolver, commit, identity

FIRE, OTHER = "did:plc:fire", "did:plc:other"


@pytest.fixture
async def resolver():
    async with Resolver({"fire.example": FIRE, "spam.example": "did:plc:spam"}) as resolver:
        yield resolver


@pytest.fixture(params=[1, 2])
async def server(request):
    async with Jetstream(request.param) as server:
        yield server


async def name_on_next_post(server, intake, did, second):
    count = len(intake.posts)
    await until(lambda: server.sockets)
    await server.publish(commit(second, did=did))
    await until(lambda: f"post {second}" in intake.texts[count:])
    return intake.posts[-1]["author_name"]


async def test_with_only_dids_no_other_server_is_asked(server, resolver, intake):
    async with intake.running(server.toml(resolver.toml(trusted_authors=[FIRE, "ann", "ann@town.example"]))) as states:
        await until(lambda: server.sockets)
        await server.publish(identity(0, FIRE, "fire.example"))
        assert await name_on_next_post(server, intake, FIRE, 1) is None
    assert (resolver.requests, list(states)) == ([], ["jetstream"])


async def test_a_handle_is_looked_up_once_and_before_the_stream_is_read(server, resolver, intake):
    toml = server.toml(resolver.toml(trusted_authors=["@Fire.Example"], muted_authors=["spam.example"]))
    for second in (1, 100):
        async with intake.running(toml) as states:
            await until(lambda: server.sockets)
            assert intake.handles == {"fire.example": FIRE, "spam.example": "did:plc:spam"}
            assert await name_on_next_post(server, intake, FIRE, second) == "fire.example"
        await until(lambda: not server.sockets)
    assert (len(resolver.requests), states["bluesky-handles"].state) == (2, "live")


async def test_a_failure_is_named_costs_no_post_and_is_tried_again(server, resolver, intake, caplog):
    resolver.refusals += [web.Response(status=502), web.Response(text="a captive portal")]
    async with intake.running(server.toml(resolver.toml(trusted_authors=["fier.example", "fire.example"]))) as states:
        await until(lambda: "no Bluesky account is called fier.example." in caplog.text)
        assert not states["bluesky-handles"].healthy
        assert await name_on_next_post(server, intake, FIRE, 1) == "fire.example"
        intake.settings = replace(intake.settings, trusted_authors=("spam.example",))
        await intake.until_state("bluesky-handles", "live")
    assert intake.handles == {"spam.example": "did:plc:spam"}
    assert "cannot look up fier.example at 127.0.0.1: the server answered HTTP 502" in caplog.text


async def test_trust_stays_with_the_account_when_its_handle_changes_hands(server, resolver, intake, caplog):
    toml = server.toml(resolver.toml(trusted_authors=["fire.example"]))
    async with intake.running(toml):
        await until(lambda: server.sockets)
        await server.publish(identity(0, FIRE, "police.example"))  # a claim that its domain does not bear out
        await until(lambda: len(resolver.requests) == 2)
        assert await name_on_next_post(server, intake, FIRE, 1) == "fire.example"
        resolver.dids = {"brigade.example": FIRE, "fire.example": OTHER}
        await server.publish(identity(2, FIRE, "brigade.example"), identity(3, OTHER, "fire.example"))
        await until(lambda: "another account" in caplog.text and "brigade" in intake.cursors["bluesky-handles"])
        assert await name_on_next_post(server, intake, OTHER, 50) is None
    await until(lambda: not server.sockets)
    async with intake.running(toml):
        assert await name_on_next_post(server, intake, FIRE, 100) == "brigade.example"
    assert intake.handles == {"fire.example": FIRE}
