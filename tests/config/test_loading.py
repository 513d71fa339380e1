import re
from contextlib import suppress

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.pretty import pretty_repr

from localevents.config import Config, check_secrets, load_config
from localevents.records import UserError
from localevents.shipped import load_text

EVERYTHING = re.sub(r"^#(?=\S)", "", load_text("example.toml"), flags=re.MULTILINE)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("config") / "a.toml"


@pytest.fixture(scope="module")
def load(path):
    def load(text, encoding="utf-8"):
        path.write_bytes(text.encode(encoding))
        return load_config(path)

    return load


def test_the_example_changes_nothing_until_its_lines_are_turned_on(load, path):
    assert load(load_text("example.toml")) == load_config(None) == Config()
    config = load(EVERYTHING)
    assert [source.label for source in config.sources if source.only_in_area] == ["jetstream", "mastodon", "nostr"]
    assert config.database == path.parent / "localevents.duckdb"
    assert config.detection.area.radius_m == 25_000
    assert load('detection.classifier = "ours.npz"').detection.classifier == str(path.parent / "ours.npz")


def test_a_file_saved_on_windows_is_the_same(load):
    assert repr(load(EVERYTHING.replace("\n", "\r\n"), "utf-8-sig")) == repr(load(EVERYTHING))
    with pytest.raises(UserError, match="Save it as UTF-8"):
        load(EVERYTHING, "utf-16")


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('# note\n[http]\nadress = "x"', "line 3: http.adress is not a setting. Did you mean address?"),
        ("\n[[source]]", "line 2: source is not a setting. Did you mean sources?"),
        ('[http]\ndatabase = "x"', "line 2: http.database is not a setting here. Move it above the first [table]."),
        ('[sources]\ntype = "stdin"', "line 1: sources must be a list of tables, each under [[sources]]"),
        ('[[sources]]\ntype = "mastadon"', "line 2: sources.type cannot be 'mastadon'. Did you mean mastodon?"),
        ('[[sources]]\ntype = "bluesky"', "line 2: sources.type cannot be 'bluesky'. Choose from: jetstream, "),
        ('[[sources]]\ntype = "stdin"\n[[sources]]\nurl = "x"', "line 3: sources.type is missing. It must be one of"),
        ('[[sources]]\ntype = "stdin"\n[[sources]]\ntype = "file"', "line 3: sources.path is missing"),
        ('[[sources]]\ntype = "stdin"\n[[sources]]\ntype = "stdin"', "line 3: sources.name must be set to a name of"),
        ('[[sources]]\ntype = "nostr"\nurl = "https://a"', "line 3: sources.url must be a URL that starts with wss://"),
        ('[[sources]]\ntype = "mqtt"\ntopics = ["a/#/b"]', "line 3: sources.topics must be an MQTT topic"),
        ('[[sources]]\ntype = "mqtt"\ntopics = ["a"]\nbroker.username = "x"', "line 4: sources.broker.url is missing"),
        ('[[sources]]\ntype = "feed"\nurl = "http://a"\nfields.txt = "a"', "line 4: sources.fields.txt is not a set"),
        ('[[watches]]\nname = "a"\nwords = [\n"x",\n]\ncategories = [\n"fier",\n]', "line 6: watches.categories can"),
        ('[[watches]]\nname = "a"\nlatitude = 1', "line 1: watches needs all of latitude, longitude and radius_m"),
        ('[[watches]]\nname = "a"\nsinks = ["desk"]', "line 3: watches.sinks names 'desk', which is not a sink"),
        ('[detection]\ntrusted_authors = "ann"', "line 2: detection.trusted_authors must be a list"),
        ('[detection]\nmuted_authors = [" "]', "line 2: detection.muted_authors has ' ', which names nobody"),
        ('[detection]\ntrusted_authors = ["https://bsky.app/profile/a.example"]', "Write 'a.example'"),
        ('[detection]\ntrusted_authors = ["did:plc:a, did:plc:b"]', "is not a DID"),
        ('[detection]\ntrusted_authors = ["\\u202a@a.example\\u202c"]', "invisible characters"),
        ('[detection]\ntrusted_authors = ["Ann"]\nmuted_authors = ["@ann"]', "line 3: detection.muted_authors has"),
        ('[detection]\nmuted_words = ["..."]', "line 2: detection.muted_words has '...', which holds no word"),
        ('timezone = "Leeds"', "line 1: timezone must be the name of a time zone"),
        ('[http]\npublic_url = "desk.example"', "line 2: http.public_url must be a URL"),
        ('[[watches]]\nname = "a"\nsingle_posts = true', "line 3: watches.single_posts needs words"),
        ('[[digests]]\nat = ["7am"]\nsinks = ["a"]', 'line 2: digests.at must be a time in quotes, as "07:30"'),
        (
            '[[digests]]\nat = ["07:00"]\nsinks = ["mqtt"]',
            "line 3: digests.sinks names 'mqtt', which is not a sink for",
        ),
        ('[[emails]]\nname = "a"\nurl = "smtp://a"\nto = ["a@b"]', "line 1: emails.from is missing. It must be one"),
        ('[retention]\ndays = "30"', "line 2: retention.days must be a number of days above 0"),
        ("[detection]\nsensitivity = 5", "line 2: detection.sensitivity must be a number, at least 0 and at most 1"),
        ("[detection]\nsensitivity = nan", "line 2: detection.sensitivity must be a number"),
        ('[mqtt]\nhome_assistant = "yes"', "line 2: mqtt.home_assistant must be true or false"),
        ('[mqtt]\nurl = "mqtt://a"\nca_file = "a.pem"', "line 2: mqtt.url must start with mqtts://"),
        ('[http]\naddress = "localhost:99999"', "line 2: http.address must"),
        ("[http]\n\ntoken = abc", "line 3"),
    ],
)
def test_a_mistake_is_named_with_its_line(load, text, message, newline):
    with pytest.raises(UserError) as raised:
        load(text.replace("\n", newline))
    assert message in str(raised.value)


@pytest.mark.parametrize(
    "text",
    [
        '[http]\ntoken = ["hunter2"]',
        "[http]\ntoken = hunter2",
        '[mqtt]\nurl = "http://a:hunter2@b"',
        '[mqtt]\nurl = "mqtt://a:hunter2"',
        '[[webhooks]]\nname = "a"\nurl = "hooks.example/hunter2"',
        '[[sources]]\ntype = "mastodon"\nurl = "https://a:hunter2@b"',
    ],
)
def test_a_refused_secret_is_not_repeated(load, text):
    with pytest.raises(UserError, match="line") as raised:
        load(text)
    assert "hunter2" not in str(raised.value)


def test_secrets_are_not_shown_and_cannot_be_encoded(load):
    config = load('[mqtt]\nurl = "mqtts://desk:hunter%402@[::1]"\n[http]\ntoken = "hunter2"')
    assert "hunter" not in f"{config} {config.http.token} {pretty_repr(config)}"
    assert str(config.mqtt.address()) == "mqtts://[::1]:8883"
    assert config.mqtt.client_options()["password"] == "hunter@2"
    with pytest.raises(TypeError):
        msgspec.json.encode(config)


def test_a_variable_is_needed_only_by_commands_that_use_it(load, monkeypatch):
    monkeypatch.delenv("TOPIC", raising=False)
    config = load('[[webhooks]]\nname = "phone"\nurl = "https://ntfy.example/${TOPIC}"')
    with pytest.raises(UserError, match="the environment variable TOPIC is not set"):
        check_secrets(config)
    monkeypatch.setenv("TOPIC", "hunter2\n")
    check_secrets(config)
    assert config.webhooks[0].url.reveal() == "https://ntfy.example/hunter2"


def test_a_missing_file_points_to_init(tmp_path):
    with pytest.raises(UserError, match="localevents init"):
        load_config(tmp_path / "none.toml")


VALUES = ["1", "-1", "inf", '""', '"x"', '"~nobody/x"', r'"\u0000"', "[]", "[1]", "[{}]", "{a=1}", "true", "2020-01-01"]


@given(st.data())
def test_any_damage_gives_a_configuration_or_a_message(load, data):
    lines = [line for line in EVERYTHING.split("\n") if line and not line.startswith("#")]
    index = data.draw(st.integers(0, len(lines) - 1))
    key = lines[index].partition(" = ")[0]
    lines[index] = data.draw(st.sampled_from([f"{key} = {value}" for value in VALUES]) | st.text(max_size=8))
    with suppress(UserError):
        assert isinstance(load("\n".join(lines)), Config)
