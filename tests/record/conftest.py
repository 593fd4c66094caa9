"""Each test here runs on SQLite, and on a PostgreSQL server of its own where that is installed."""

import pytest

from tests.postgres import Postgres
from tests.running import Server


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as running:
        yield running


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def new_database(request):
    """A function that gives the settings for an empty record."""
    if request.param == "sqlite":
        return dict
    postgres = request.getfixturevalue("postgres")
    return lambda: {"database_url": postgres.new_database()}


@pytest.fixture(scope="module")
def database(new_database):
    return new_database()


@pytest.fixture(scope="module")
def server(tmp_path_factory, database):
    folder = tmp_path_factory.mktemp("record") / "models"
    with Server(folder, api_key="engineer", predict_key="station", **database) as running:
        yield running
