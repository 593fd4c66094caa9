import sys
from contextlib import ExitStack

import pytest

from tests.running import Server

pytest.register_assert_rewrite("tests.operations.line")


@pytest.fixture(scope="session", autouse=True)
def _linux():
    if sys.platform != "linux":
        pytest.skip("these tests watch processes as Linux shows them")


@pytest.fixture
def serve(tmp_path):
    """Starts services on one empty models folder, and stops them after the test."""
    with ExitStack() as started:
        yield lambda *arguments, **settings: started.enter_context(
            Server(tmp_path / "models", *arguments, **settings)
        )
