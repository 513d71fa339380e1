import asyncio
import json
import shutil
import subprocess

import aiomqtt
import msgspec
import pytest

from localevents.sources.live import mqtt, runner
from tests.brokers import PATIENCE_S, Embedded, publish, until
from tests.sources.live.servers import line

POSTS = "localevents/posts"


def own(broker):
    return f'[mqtt]\nurl = "{broker.url}"\n'


async def test_posts_come_singly_in_arrays_and_in_lines_and_again_after_the_broker_restarts(broker, intake):
    async with intake.running(own(broker)) as states:
        await intake.until_state("mqtt-posts", "live")
        for body in (
            line(1),
            "",
            b"\xff",
            f"[{line(2)}]",
            line(3) + line(4),
            json.dumps(json.loads(line(5)), indent=2),
        ):
            await publish(broker.port, POSTS, body)
        await intake.until_posts(5)
        await broker.stop()
        await intake.until_state("mqtt-posts", "failed")
        await broker.start()
        await intake.until_state("mqtt-posts", "live")
        await publish(broker.port, POSTS, line(6))
        await intake.until_posts(6)
    assert intake.texts == [f"post {id}" for id in range(1, 7)]
    assert states["mqtt-posts"].rejected == 1


async def test_a_message_is_acknowledged_only_once_stored(mosquitto, intake, monkeypatch):
    monkeypatch.setattr(runner, "DRAIN_S", 0)
    async with intake.running(own(mosquitto)):
        await intake.until_state("mqtt-posts", "live")
        intake.open.clear()
        await publish(mosquitto.port, POSTS, line(1))
        await until(lambda: intake.offered)
    await publish(mosquitto.port, POSTS, line(2))
    intake.open.set()
    assert not intake.posts
    async with intake.running(own(mosquitto)):
        await intake.until_posts(2)
    assert intake.texts == ["post 1", "post 2"]


async def test_a_burst_during_a_slow_commit_does_not_overflow_the_brokers_queue(mosquitto, intake):
    async with intake.running(own(mosquitto)):
        await intake.until_state("mqtt-posts", "live")
        intake.open.clear()
        async with aiomqtt.Client("127.0.0.1", mosquitto.port, timeout=PATIENCE_S) as client:
            for id in range(1200):
                await client.publish(POSTS, line(id), qos=1)
        intake.open.set()
        await intake.until_posts(1200)
    assert len(intake.batches) < 100


async def test_what_a_broker_passed_on_is_stored_on_stopping(broker, intake, monkeypatch):
    arrived, receive = [], mqtt.Inbox._receive
    monkeypatch.setattr(mqtt.Inbox, "_receive", lambda *arguments: arrived.append(receive(*arguments)))
    async with intake.running(own(broker)):
        await intake.until_state("mqtt-posts", "live")
        intake.open.clear()
        async with aiomqtt.Client("127.0.0.1", broker.port, timeout=PATIENCE_S) as client:
            for id in range(3):
                await client.publish(POSTS, line(id))
        await until(lambda: len(arrived) == 3)
        asyncio.get_running_loop().call_later(0.1, intake.open.set)
    assert intake.texts == ["post 0", "post 1", "post 2"]


@pytest.mark.parametrize("qos", [1, 2])
async def test_the_embedded_broker_acknowledges_only_what_is_stored(intake, qos):
    await (broker := Embedded()).start()
    async with aiomqtt.Client("127.0.0.1", broker.port, timeout=PATIENCE_S) as client:
        async with intake.running(own(broker)):
            await intake.until_state("mqtt-posts", "live")
            intake.open.clear()
            sending = asyncio.create_task(client.publish(POSTS, line(1), qos=qos))
            await until(lambda: intake.offered)
            await client.publish("another/topic", "is not held up", qos=1)
            assert not sending.done()
            intake.open.set()
            await sending
        with pytest.raises(aiomqtt.MqttError):  # the input has stopped, and the broker has not yet
            await client.publish(POSTS, line(2), qos=qos, timeout=0.3)
    await broker.stop()
    assert intake.texts == ["post 1"]


async def test_a_wildcard_does_not_read_the_daemons_own_output(mosquitto, intake):
    toml = f'[[sources]]\ntype = "mqtt"\ntopics = ["#"]\nbroker.url = "{mosquitto.url}"'
    async with intake.running(toml) as states:
        await intake.until_state("mqtt", "live")
        for topic in ("localevents/status", "localevents/events/1", "localevents/tips"):
            await publish(mosquitto.port, topic, line(topic))
        await intake.until_posts(1)
    assert (intake.texts, states["mqtt"].rejected) == (["post localevents/tips"], 0)


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl is not installed")
@pytest.mark.parametrize(
    ("password", "ca_file", "state"),
    [("hunter2", "cert.pem", "live"), ("hunter3", "cert.pem", "failed"), ("hunter2", "", "failed")],
)
async def test_tls_and_login(mosquitto, intake, caplog, password, ca_file, state):
    folder = intake.folder
    certificate = (
        "-x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem -subj /CN=test"
    )
    for command in (
        f"openssl req {certificate} -addext subjectAltName=IP:127.0.0.1",
        "mosquitto_passwd -c -b passwords desk hunter2",
    ):
        subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    await mosquitto.stop()
    files = {"certfile": "cert.pem", "keyfile": "key.pem", "password_file": "passwords"}
    await mosquitto.start("allow_anonymous false", *(f"{key} {folder / name}" for key, name in files.items()))
    toml = f'[mqtt]\nurl = "mqtts://desk:{password}@127.0.0.1:{mosquitto.port}"\n'
    async with intake.running(toml + (f'ca_file = "{ca_file}"' if ca_file else "")) as states:
        await intake.until_state("mqtt-posts", state)
    assert "hunter" not in caplog.text + msgspec.json.encode(states).decode()
