"""Writes that appear whole or not at all."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from polylogit.errors import DiskFull, Unavailable


@contextmanager
def disk_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise DiskFull("The disk of the models folder is full; free some space and try again.") from error
        raise Unavailable(f"The models folder cannot be used: {error.strerror}.") from error


def replace_file(path: Path, content: bytes, *, durable: bool = True, mode: int = 0o666) -> None:
    """The caller holds a lock on the path, so the next write clears away what a killed writer left."""
    temporary = path.with_name(f".{path.name}.writing")
    try:
        with open(temporary, "wb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        temporary.replace(path)
    except OSError:
        temporary.unlink(missing_ok=True)
        raise
    if durable:
        sync_folder(path.parent)


def sync_folder(folder: Path) -> None:
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
