import gc
import os
from pathlib import Path

import pytest
from hypothesis import settings

from tests.running import Server

pytest.register_assert_rewrite("tests.soak.line")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


def pytest_collection_finish():
    """The collector need not look at the libraries and the tests again and again."""
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture(scope="session")
def reference_data():
    """The folder of public data sets."""
    if "POLYLOGIT_REFERENCE_DATA" not in os.environ:
        pytest.skip("POLYLOGIT_REFERENCE_DATA is not set")
    return Path(os.environ["POLYLOGIT_REFERENCE_DATA"])


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """A real service with the demo model and no key, shared by a module's tests."""
    with Server(tmp_path_factory.mktemp("service") / "models", "--demo") as running:
        yield running


@pytest.fixture
def http(server):
    return server.http
