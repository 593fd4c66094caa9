import pytest

from polylogit.cli.local import Local
from polylogit.settings import Settings
from polylogit.store.store import Store
from tests.examples import QUARTERS


@pytest.fixture
def settings(tmp_path):
    return Settings(models_dir=tmp_path / "models", cached_models=4)


@pytest.fixture
def store(settings):
    return Store(settings)


@pytest.fixture
def local(settings):
    return Local(settings)


@pytest.fixture
def add(local):
    return lambda name="chips", **options: local.train(**QUARTERS, name=name, **options)
