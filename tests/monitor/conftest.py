import pytest

import polylogit
from polylogit.cli.local import Local
from polylogit.record.database import database_of
from polylogit.settings import Settings
from tests.monitor.generated import parts


@pytest.fixture(scope="session")
def trained():
    return polylogit.train(
        parts(0, lots=12, size=250), label="result", degree=1, lambda_=1, group="lot", categorical="site"
    ).to_json()


@pytest.fixture
def settings(tmp_path):
    settings = Settings(models_dir=tmp_path / "models")
    yield settings
    database_of(settings).close()


@pytest.fixture
def local(settings, trained):
    """The commands' backend, with the version chips:1."""
    local = Local(settings)
    local.import_model(trained, "chips")
    return local
