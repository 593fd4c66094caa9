import pytest

import polylogit
from polylogit.schemas.policy import PolicyChange
from polylogit.settings import Settings
from polylogit.store.store import Store


@pytest.fixture(scope="session")
def model():
    return polylogit.train([[0]] * 4 + [[1]] * 4, [0, 0, 0, 1, 0, 1, 1, 1], degree=1, lambda_=0)


@pytest.fixture
def settings(tmp_path):
    return Settings(models_dir=tmp_path / "models", cached_models=4)


@pytest.fixture
def store(settings):
    return Store(settings)


@pytest.fixture
def add(store, model):
    return lambda name="chips": store.add_trained(name, model, PolicyChange())
