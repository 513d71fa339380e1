import asyncio

import pytest
from aiohttp import web

from localevents.records import UserError
from tests.brokers import retained, subscriber, until
from tests.commands import run


@pytest.fixture
def config(tmp_path, receiver):
    (path := tmp_path / "localevents.toml").write_text(f"""
        database = "none.duckdb"
        mqtt = {{ home_assistant = true }}
        watches = [{{ name = "Home", latitude = 52.373, longitude = 4.893, radius_m = 500, categories = ["flood"] }}]
        webhooks = [
            {{ name = "desk", url = "{receiver.url}/desk" }},
            {{ name = "chat", url = "{receiver.url}/s3cret", format = "slack" }},
        ]""")
    return path


async def test_each_sink_is_tried_and_a_failure_is_named(config, broker, receiver):
    receiver.answers["/s3cret"] = [web.Response(status=403)]
    async with subscriber(broker.port, "localevents/#") as heard:
        result = await asyncio.to_thread(run, "test-alert", "--config", config, "--mqtt", broker.url)
        await until(lambda: len(heard) == 4)
    assert result.stdout.splitlines() == [
        f"ok      mqtt: localevents/alerts/other/u/1/7/3/z on {broker.url}",
        "ok      desk: answered HTTP 200 OK",
        "FAILED  chat: HTTP 403 Forbidden. Check the url and the token",
    ]
    assert result.exit_code == 1
    assert heard.objects("localevents/watches/home") == receiver.objects("/desk")
    assert heard.objects("localevents/home-assistant/home/alert")[0]["reason"] == "test"
    assert await retained(broker.port, "#") == {}


async def test_without_a_broker_the_webhooks_are_still_tried(config, receiver):
    result = await asyncio.to_thread(run, "test-alert", "mqtt", "desk", "--config", config)
    assert (result.exit_code, list(receiver.calls)) == (0, ["/desk"])
    assert "mqtt was not tried" in result.stderr


async def test_trying_nothing_is_an_error(config):
    with pytest.raises(UserError, match="no broker is named"):
        run("test-alert", "mqtt", "--config", config)
    with pytest.raises(UserError, match="Choose from: mqtt, desk, chat"):
        run("test-alert", "dsk", "--config", config)
