"""A folder for one request's upload. Its owner holds a lock, so a folder whose lock is free is abandoned."""

import secrets
import shutil
import time
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout

from polylogit.settings import Settings
from polylogit.store.disk import disk_errors

# A folder is made just before its lock is taken.
GRACE_SECONDS = 10


def workspaces(settings: Settings) -> Path:
    return settings.state_dir.absolute() / "uploads"


class Workspace:
    def __init__(self, settings: Settings) -> None:
        self.id = f"{time.time_ns() // 1000:014x}{secrets.token_hex(5)}"  # sorts by age
        self.folder = workspaces(settings) / self.id
        self._lock = FileLock(self.folder / "lock", thread_local=False)
        with disk_errors():
            self.folder.mkdir(mode=0o700, parents=True)
            self._lock.acquire()

    def close(self) -> None:
        self._lock.release()
        shutil.rmtree(self.folder, ignore_errors=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


def abandoned(folder: Path) -> bool:
    try:
        if not (folder / "lock").exists():
            return True
        with FileLock(folder / "lock", blocking=False):
            return True
    except Timeout:
        return False
    except FileNotFoundError:
        return True


def clear_abandoned(settings: Settings) -> None:
    for folder in workspaces(settings).glob("*"):
        age = time.time() - int(folder.name[:14], 16) / 1e6
        if age > GRACE_SECONDS and abandoned(folder):
            shutil.rmtree(folder, ignore_errors=True)
