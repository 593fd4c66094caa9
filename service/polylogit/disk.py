"""Writes that appear whole or not at all, and reads of the files that they replace."""

import errno
import os
import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, ParamSpec, TypeVar

from polylogit.errors import DiskFull, Unavailable

P = ParamSpec("P")
T = TypeVar("T")
# Our own readers keep a file open for milliseconds, and a virus scanner for up to a second or two.
IN_USE_SECONDS = 2 if os.name == "nt" else 0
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


def retry_in_use(action: Callable[P, T], *arguments: P.args, **options: P.kwargs) -> T:
    """Windows refuses to replace, rename or delete an open file, and to open one while that is done."""
    deadline = time.monotonic() + IN_USE_SECONDS
    while True:
        try:
            return action(*arguments, **options)
        except PermissionError:
            if time.monotonic() >= deadline:
                raise
        time.sleep(0.002)


def read_file(path: Path) -> bytes:
    """For a file that another process may be replacing or deleting."""
    return retry_in_use(path.read_bytes)


def is_device(path: Path) -> bool:
    """Windows takes names such as aux and com1 for devices, in any folder."""
    return os.path.abspath(path).startswith("\\\\.\\")  # noqa: PTH100 - only this one asks Windows


def replace_file(path: Path, content: bytes, *, durable: bool = True, mode: int = 0o666) -> None:
    """The caller holds a lock on the path, so the next write clears away what a killed writer left."""
    with _replacing(path, path.with_name(f".{path.name}.writing"), durable, mode) as file:
        file.write(content)
    if durable:
        sync_folder(path.parent)


def write_whole(path: str | os.PathLike[str], content: bytes) -> None:
    with opened_whole(path) as file:
        file.write(content)


@contextmanager
def opened_whole(to: str | os.PathLike[str] | BinaryIO) -> Iterator[BinaryIO]:
    """To write a user's file. If that fails, any earlier file of its name is untouched."""
    if not isinstance(to, str | os.PathLike):
        yield to
        return
    target = Path(to)
    if target.exists() and not target.is_file():  # a pipe or a device
        with target.open("wb") as file:
            yield file
        return
    mode = target.stat().st_mode & 0o777 if target.exists() else 0o666
    target = target.resolve()
    try:
        with _replacing(target, target.with_name(f".{secrets.token_hex(8)}.writing"), True, mode) as file:
            yield file
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(to)) from None


@contextmanager
def _replacing(path: Path, temporary: Path, durable: bool, mode: int) -> Iterator[BinaryIO]:
    try:
        with open(temporary, "wb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        retry_in_use(temporary.replace, path)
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
