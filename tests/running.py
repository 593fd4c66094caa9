"""The product as real processes, on loopback."""

import os
import socket
import ssl
import subprocess
import sys
import time

import httpx

COMMAND = [sys.executable, "-m", "polylogit"]


def environment(**settings):
    """This process's environment, with no settings but the given ones."""
    own = ("POLYLOGIT_", "OPENBLAS_NUM_THREADS")
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(own)}
    return inherited | {f"POLYLOGIT_{name.upper()}": str(value) for name, value in settings.items()}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def until(condition, seconds=60):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return value


class Server:
    """`polylogit serve` on a free port. `http` sends the API key, if there is one.

    `under` is a command that runs it, such as `prlimit`.
    """

    def __init__(self, models_dir, *arguments, under=(), **settings):
        self.models_dir, self.port = models_dir, free_port()
        self.url = f"{'https' if 'tls_cert' in settings else 'http'}://127.0.0.1:{self.port}"
        self._trust = "tls_cert" in settings and ssl.create_default_context(cafile=settings["tls_cert"])
        self.log = models_dir.parent / f"service-{self.port}.log"
        self._command = [*under, *COMMAND, "serve", "--port", str(self.port), *arguments]
        self._environment = environment(models_dir=models_dir, **settings)
        self.headers = {"Authorization": f"Bearer {settings['api_key']}"} if "api_key" in settings else {}

    def start(self):
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(self._command, env=self._environment, stdout=log, stderr=log)
        self.http = self.client()
        try:
            until(self._answers)
        except BaseException:
            self.process.kill()
            raise
        return self

    def client(self, **options):
        return httpx.Client(
            base_url=self.url,
            headers=self.headers,
            verify=self._trust,
            timeout=120,
            trust_env=False,
            **options,
        )

    def _answers(self):
        assert self.process.poll() is None, self.log.read_text()
        try:
            return self.http.get("/health").is_success
        except httpx.TransportError:
            return False

    def stop(self):
        self.http.close()
        self.process.terminate()
        self.process.wait(90)

    def __enter__(self):
        return self.start()

    def __exit__(self, *error):
        self.stop()
