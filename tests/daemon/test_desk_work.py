import asyncio
import json

from localevents.daemon import reloading
from localevents.store.connecting import connect
from localevents.store.corrections import Correction
from tests.brokers import retained, subscriber, until
from tests.daemon.clients import eventually, get, port_of, send
from tests.store.streams import city, first_alert, first_grown


async def test_a_correction_replaces_the_retained_message_and_is_in_the_journal(start, path, unbroken):
    event, cut = first_grown(unbroken)
    at = f"/events/{event.id}"
    async with start() as (daemon, client):

        async def is_corrected():
            messages = await retained(port_of(daemon.broker_url), f"localevents{at}")
            return any(json.loads(payload)["title"] == "Depot fire" for payload in messages.values())

        await send(client, city()[:cut])
        await asyncio.to_thread(lambda: connect(path).correct(event.id, Correction(title="Depot fire", name="Ann")))
        await eventually(is_corrected)
        said = await client.post(f"{at}/verdict", json={"note": "On my way", "acknowledged": True, "name": "Bo"})
        assert (await said.json())["acknowledged_by"] == "Bo"
        journal = [(entry["name"], entry["action"]) for entry in await get(client, f"{at}/journal")]
        assert journal == [("Ann", "title"), ("Bo", "note"), ("Bo", "acknowledged")]
        assert (await client.post(f"{at}/merge", json={"into": "none"})).status == 404
        assert (await client.post(f"{at}/correction", json={"latitude": 1})).status == 400
        assert (await get(client, "/health"))["status"] == "ok"


async def test_changes_to_the_configuration_file_take_effect_without_a_restart(start, unbroken, tmp_path, monkeypatch):
    monkeypatch.setattr(reloading, "POLL_S", 0.05)
    event, cut = first_alert(unbroken)
    file = tmp_path / "localevents.toml"
    file.write_text("")
    async with start(config_file=file) as (daemon, client):

        async def health_says(field, text):
            return text in str((await get(client, "/health"))[field])

        file.write_text("[detection\n")
        await eventually(lambda: health_says("detail", "not valid TOML"))
        file.write_text(
            '[detection]\nsensitivity = 0.6\nmuted_authors = ["spam.example"]\n'
            '[[watches]]\nname = "city"\nlatitude = 53.8\nlongitude = -1.55\nradius_m = 50000\n'
        )
        await eventually(lambda: health_says("areas", "city"))
        assert await health_says("warnings", "detection.sensitivity") and not await health_says("detail", "TOML")

        await client.post("/rules", json={"kind": "muted_author", "value": "bob"})
        await daemon.intake.resolve({"spam.example": "did:plc:spam"})
        assert daemon.intake.settings.muted_authors == ("bob", "did:plc:spam", "spam.example")
        async with subscriber(port_of(daemon.broker_url), "localevents/watches/#") as heard:
            await send(client, city()[:cut])
            await until(lambda: event.id in [alert["id"] for alert in heard.objects("#")])
