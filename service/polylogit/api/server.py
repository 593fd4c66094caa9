"""Running the service under uvicorn."""

import os
import signal
import socket
import ssl
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import uvicorn
from pydantic import SecretStr
from starlette.types import ASGIApp

from polylogit.api.access import is_loopback
from polylogit.api.protocol import Shortcut, Supervisor
from polylogit.errors import InvalidInput
from polylogit.jobs.lifeline import is_orphan, watch
from polylogit.settings import PREFIX, Settings

_SUPERVISOR = "POLYLOGIT_SUPERVISOR"
DRAIN_SECONDS = 60
# Workers count in mapped files, and touching one on a full disk would kill the process.
_IN_MEMORY = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None


def with_key_if_needed(settings: Settings, host: str) -> Settings:
    """Beyond loopback, or beside a predict key, there is always an API key."""
    from polylogit.store.key import stored_key

    if settings.api_key is None and (settings.predict_key or not is_loopback(host)):
        return settings.model_copy(update={"api_key": SecretStr(stored_key(settings))})
    if settings.api_key is not None and settings.api_key == settings.predict_key:
        raise InvalidInput(
            "The predict key is the same as the API key, so it could change models; use two keys."
        )
    return settings


def check_address(host: str, port: int, certificate: Path | None, private_key: Path | None) -> None:
    """Fail in one sentence, before anything is announced."""
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        cause = str(error.strerror).partition(" (while")[0]  # Python appends the address.
        raise InvalidInput(f"{host}:{port} cannot be listened on ({cause}); try another --port.") from None
    if certificate is not None:
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, private_key)
        except ssl.SSLError:
            raise InvalidInput("--tls-cert and --tls-key must be a PEM certificate and its key.") from None


def run(
    settings: Settings, host: str, port: int, workers: int, certificate: Path | None, private_key: Path | None
) -> None:
    """Workers are new processes, so the settings reach them through the environment."""
    for name, value in settings:
        if value is not None:
            text = value.get_secret_value() if isinstance(value, SecretStr) else str(value)
            os.environ[PREFIX + name.upper()] = text
    os.environ[_SUPERVISOR] = str(os.getpid())
    config = uvicorn.Config(
        f"{__name__}:worker_app",
        factory=True,
        host=host,
        port=port,
        workers=workers,
        ssl_certfile=certificate,
        ssl_keyfile=private_key,
        http=Shortcut,
        ws="none",
        proxy_headers=False,  # The access check must see the real peer.
        server_header=False,
        access_log=False,
        log_level="warning",
        timeout_keep_alive=75,
        timeout_graceful_shutdown=DRAIN_SECONDS,
        timeout_worker_healthcheck=30,
    )
    with suppress(KeyboardInterrupt):
        if workers == 1:
            uvicorn.Server(config).run()
            return
        with TemporaryDirectory(prefix="polylogit-", dir=_IN_MEMORY) as shared:
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = shared
            Supervisor(config, [config.bind_socket()]).run()


def worker_app() -> ASGIApp:
    from polylogit.api.front import Front
    from polylogit.api.service import Service
    from polylogit.jobs.tasks import spare_the_collector
    from polylogit.operations.log import start_logging

    start_logging()
    if (supervisor := int(os.environ[_SUPERVISOR])) != os.getpid():
        # On Windows, os.kill would end the process without letting it finish its requests.
        watch(lambda: is_orphan(supervisor), lambda: signal.raise_signal(signal.SIGTERM))
    app = Front(Service(Settings()))
    spare_the_collector()
    return app
