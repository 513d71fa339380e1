import pytest

from tests.store.streams import city, open_pipeline


@pytest.fixture
def path(tmp_path):
    return tmp_path / "city.duckdb"


@pytest.fixture(scope="session")
def unbroken(tmp_path_factory):
    """The city, stored in one go. Tests only read it."""
    path = tmp_path_factory.mktemp("unbroken") / "city.duckdb"
    with open_pipeline(path) as pipeline:
        pipeline.append(city())
    return path
