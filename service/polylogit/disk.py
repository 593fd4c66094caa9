"""Writes that appear whole or not at all."""

import errno
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from polylogit.errors import DiskFull, Unavailable

# How a file system says that it does not sync folders, as some network shares do not.
_NO_FOLDER_SYNC = (errno.EINVAL, errno.ENOTSUP, errno.ENOSYS, errno.EBADF, errno.EACCES)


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
    _replace(path, path.with_name(f".{path.name}.writing"), content, durable, mode)
    if durable:
        sync_folder(path.parent)


def write_whole(path: str | os.PathLike[str], content: bytes) -> None:
    """Write a user's file. If that fails, any earlier file of its name is untouched."""
    target = Path(path)
    if target.exists() and not target.is_file():  # a pipe or a device
        target.write_bytes(content)
        return
    mode = target.stat().st_mode & 0o777 if target.exists() else 0o666
    target = target.resolve()
    try:
        _replace(target, target.with_name(f".{secrets.token_hex(8)}.writing"), content, True, mode)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None


def _replace(path: Path, temporary: Path, content: bytes, durable: bool, mode: int) -> None:
    try:
        with open(temporary, "wb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        temporary.replace(path)
    except BaseException:
        temporary.unlink(missing_ok=True)
        raise


def sync_folder(folder: Path) -> None:
    if os.name != "posix":
        return
    try:
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
    except OSError as error:
        if error.errno not in _NO_FOLDER_SYNC:
            raise
