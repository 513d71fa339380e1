import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from localevents.cli import answers
from localevents.cli.app import app
from localevents.config import load_config
from localevents.records import UserError


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    return tmp_path / "localevents.toml"


def init(path, *arguments, typed=""):
    return CliRunner().invoke(
        app, ["init", *arguments, "--config", str(path), "--no-fetch-map"], input=typed, catch_exceptions=False
    )


def test_the_file_holds_what_was_chosen(path):
    sources = ["bluesky", "mastodon=town.example", "feed=https://a.example/1", 'feed=https://a.example/?q="é"', "stdin"]
    result = init(path, "Leeds, 25 km", "--keep", "30", *(f"--source={source}" for source in sources))
    config = load_config(path)
    area = config.detection.area
    assert (area.name, area.radius_m, config.retention.days) == ("Leeds", 25_000, 30)
    assert (area.latitude, area.longitude) == pytest.approx((53.8, -1.55), abs=0.02)
    assert [source.label for source in config.sources] == ["jetstream", "mastodon", "feed", "feed-2", "stdin"]
    assert (config.sources[1].url, config.sources[1].hashtags) == ("https://town.example", ())
    assert config.sources[3].url.reveal() == 'https://a.example/?q="é"'
    assert "MASTODON_TOKEN" in result.stderr and not result.stdout
    assert path.stat().st_mode & 0o077 == 0


def test_it_asks_for_what_is_not_given(path):
    result = init(path, typed="Utrecht 10km\nbluesky, stdin\n7 days\n")
    config = load_config(path)
    assert "how many days" in result.stderr
    assert (config.detection.area.name, len(config.sources), config.retention.days) == ("Utrecht", 2, 7)


def test_with_no_answers_nothing_is_contacted_or_deleted(path):
    init(path, "Leeds")
    config = load_config(path)
    assert (config.sources, config.retention.days) == ((), None)


def test_an_existing_file_is_replaced_only_on_request(path):
    path.write_text("# mine")
    with pytest.raises(UserError, match="--force"):
        init(path, "Leeds")
    assert path.read_text() == "# mine"
    init(path, "Leeds", "--force")
    assert load_config(path).detection.area.name == "Leeds"


@pytest.mark.parametrize(
    ("text", "latitude", "radius_m"),
    [
        ("Paris, 2,5 km", 48.85, 2500),
        ("paris, Texas, 10 miles", 33.66, 16_093),
        ("Portland, ME, 2,500 m", 43.66, 2500),
        ("Leeds, England, UK", 53.8, 25_000),
        ("Paris Texas", 33.66, 25_000),
        ("Camden, London, 3 km", 51.54, 3000),
        ("malaga 5KM", 36.72, 5000),
        ("-33.87, 151.21, 3 km", -33.87, 3000),
    ],
)
def test_places_as_people_type_them(text, latitude, radius_m):
    area, _ = answers.read_area(text)
    assert (area["latitude"], area["radius_m"]) == (pytest.approx(latitude, abs=0.05), radius_m)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["Leeds, 25"], "radius in km, mi or m"),
        (["Leeds, Japan"], "No Leeds is known in 'Japan'"),
        (["Leeds Zzyzzq"], "No place called"),
        (["151.2, -33.9"], "latitude"),
        (["Leeds", "--source", "twitter"], "Choose from: bluesky, mastodon"),
        (["Leeds", "--source", "nostr"], "nostr=URL"),
        (["Leeds", "--source", "nostr=https://a.example"], "not valid"),
        (["Leeds", "--keep", "0"], "number of days"),
    ],
)
def test_a_bad_answer_writes_nothing(path, arguments, message):
    with pytest.raises(UserError, match=message):
        init(path, *arguments)
    assert not path.exists()


@given(st.text("Leds ,.0159-km=\"'", max_size=14))
def test_any_answer_is_read_or_explained(text):
    for read in (answers.read_area, answers.read_sources, answers.read_days):
        try:
            read(text)
        except UserError as error:
            assert str(error).endswith((".", "URL"))
