"""A folder for one request's upload. Its owner holds a lock, so a folder whose lock is free is abandoned."""

import re
import secrets
import shutil
import time
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout

from polylogit.disk import disk_errors
from polylogit.settings import Settings

# A folder is made just before its lock is taken.
GRACE_SECONDS = 10
ID = re.compile("[0-9a-f]{24}")


def workspaces(settings: Settings) -> Path:
    return settings.state_dir.absolute() / "uploads"


def ids_in(folder: Path, suffix: str = "") -> list[str]:
    """Newest first. Whatever else a user or a file server has left there is passed over."""
    return sorted((path.stem for path in folder.glob(f"*{suffix}") if ID.fullmatch(path.stem)), reverse=True)


def age(job_id: str) -> float:
    return time.time() - int(job_id[:14], 16) / 1e6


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
    root = workspaces(settings)
    for name in ids_in(root):
        if age(name) > GRACE_SECONDS and abandoned(root / name):
            shutil.rmtree(root / name, ignore_errors=True)
