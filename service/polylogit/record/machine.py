"""Who may open an SQLite record: one machine at a time, and none once the record has moved to PostgreSQL.

Its log is shared through memory, and not through the network. So each process that has the file open holds a
lock that is named after its machine.
"""

import secrets
import socket
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout
from xxhash import xxh3_64_hexdigest

from polylogit.disk import disk_errors
from polylogit.errors import Unavailable
from polylogit.settings import Settings

BOOT_ID = Path("/proc/sys/kernel/random/boot_id")
GATE_SECONDS = 5
MOVED = "in-postgresql"


def machine_of(folder: Path) -> str:
    """The same for all who see a file through one cache, as containers on one host do."""
    kernel = BOOT_ID.read_text() if BOOT_ID.exists() else socket.gethostname()
    return xxh3_64_hexdigest(f"{kernel} {folder.stat().st_dev}".encode())


def claim(folder: Path) -> FileLock:
    """A lock to hold while the record in this folder is open."""
    machine = machine_of(folder)
    with FileLock(folder / "gate.lock").acquire(GATE_SECONDS, poll_interval=0.002):
        for path in folder.glob("*.user"):
            if _is_free(path):
                with suppress(OSError):
                    path.unlink()
            elif not path.name.startswith(machine):
                raise Unavailable(
                    "Another machine has the record in this models folder open, and SQLite cannot be "
                    "shared over a network; set POLYLOGIT_DATABASE_URL, or give a command --url."
                )
        own = FileLock(folder / f"{machine}-{secrets.token_hex(8)}.user", thread_local=False)
        own.acquire()
        return own


def note_moved(settings: Settings) -> None:
    """Leave word that this folder's record is in PostgreSQL, so that nobody starts a second one unseen."""
    with suppress(OSError):  # A read-only folder still serves.
        settings.record_file.parent.mkdir(parents=True, exist_ok=True)
        settings.record_file.with_name(MOVED).touch()


@disk_errors()
def check_not_moved(settings: Settings) -> None:
    if settings.record_file.with_name(MOVED).exists():
        raise Unavailable(
            "The record of this models folder is in PostgreSQL; set POLYLOGIT_DATABASE_URL as the service "
            f"has it, or to use SQLite again remove .record/{MOVED} from the folder."
        )


def _is_free(path: Path) -> bool:
    try:
        with FileLock(path, blocking=False):
            return True
    except Timeout:
        return False
