import shutil
import subprocess
import sys
from contextlib import ExitStack

import pytest

from tests.record.conftest import new_database, postgres  # noqa: F401
from tests.running import Server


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


@pytest.fixture
def tls(tmp_path):
    """The settings of a service with a certificate of its own."""
    if not shutil.which("openssl"):
        pytest.skip("openssl is not installed")
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*command.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    return {"tls_cert": certificate, "tls_key": key}
