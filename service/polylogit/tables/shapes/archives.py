"""Unpacking gzip, bzip2, zip and tar. Members are written under numbers, so their names are never paths."""

import bz2
import errno
import gzip
import io
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from polylogit.errors import DiskFull, InvalidInput, TooLarge, UnsupportedType
from polylogit.tables.shapes.files import MOST_FILES, File, is_hidden, is_litter
from polylogit.tables.values import text_of

DEEPEST = 4  # a .tar.gz of zips of .gz files
BLOCK_BYTES = 2**20
DEFLATE_RATIO = 1032  # the most that deflate can reach

_SIGNATURES = {
    "gzip": re.compile(rb"\x1f\x8b"),
    "bzip2": re.compile(rb"BZh[1-9](?:1AY&SY|\x17rE8P\x90)"),
    "zip": re.compile(rb"PK(?:\x03\x04|\x05\x06)"),
    "tar": re.compile(rb".{257}ustar(?:\x0000|  \0)", re.DOTALL),
}
# An Office or OpenDocument file is a zip too.
_OF_DOCUMENTS = {"[Content_Types].xml", "xl/workbook.xml", "xl\\workbook.xml", "META-INF/manifest.xml"}
_DAMAGE = (OSError, EOFError, ValueError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError)

Member = tuple[str, Callable[[], Any]]


def archive_kind(path: Path) -> str | None:
    """None for any other file, and for one that cannot be opened: its reader will say why."""
    try:
        with path.open("rb") as file:
            start = file.read(265)
        kind = next((kind for kind, signature in _SIGNATURES.items() if signature.match(start)), None)
    except OSError:
        return None
    if kind != "zip":
        return kind
    try:
        with zipfile.ZipFile(path) as archive:
            return kind if _OF_DOCUMENTS.isdisjoint(archive.namelist()) else None
    except (*_DAMAGE, NotImplementedError):
        return None if any(name.encode() in start for name in (*_OF_DOCUMENTS, "xl/")) else kind


class Unpacker:
    """Unpacks into a scratch folder, up to `max_bytes` for all archives together, however they are nested."""

    def __init__(self, scratch: Callable[[], Path], max_bytes: int) -> None:
        self._scratch, self._max_bytes = scratch, max_bytes
        self._bytes = self._files = 0

    def files_of(self, file: File, depth: int = 0) -> list[File]:
        """The file itself, or else those in it."""
        kind = archive_kind(file.path) if file.path else None
        if file.path is None or kind is None:
            return [file]
        if depth == DEEPEST:
            raise UnsupportedType(
                f"{_called(file)} has archives nested over {DEEPEST} deep; unpack it first."
            )
        with _unpacking(file):
            written = [self._written(file, *member) for member in self._members(file, file.path, kind)]
        if depth:
            file.path.unlink()
        inner = sorted((one for one in written if one), key=lambda found: found.name.split("/"))
        return [found for member in inner for found in self.files_of(member, depth + 1)]

    def _members(self, file: File, path: Path, kind: str) -> Iterator[Member]:
        """Sizes that an archive declares give a quick refusal; they are not trusted beyond that."""
        if kind == "gzip":
            self._check_room(file, _declared_by_gzip(path), ", or is cut short")
            yield "", partial(gzip.open, path)
        elif kind == "bzip2":
            yield "", partial(bz2.open, path)
        elif kind == "zip":
            with zipfile.ZipFile(path) as archive:
                entries = [entry for entry in archive.infolist() if not entry.is_dir()]
                self._check_room(file, sum(entry.file_size for entry in entries))
                for entry in entries:
                    yield entry.filename, partial(archive.open, entry)
        else:
            with tarfile.open(path, "r:") as tape:
                for header in tape:
                    self._check_room(file, header.size)
                    if header.isfile():
                        yield header.name, partial(tape.extractfile, header)
                    elif not header.isdir():
                        yield header.name, io.BytesIO

    def _written(self, archive: File, member: str, opened: Callable[[], Any]) -> File | None:
        self._files += 1
        if self._files > MOST_FILES:
            raise TooLarge(
                f"{_called(archive)} unpacks to over {MOST_FILES:,} files; join them, or split it."
            )
        member = text_of(member).replace("\\", "/").removeprefix("./")
        name = "/".join(filter(None, [archive.name, member]))
        if is_litter(member):
            return None
        if is_hidden(member):
            return File(None, name)
        path = self._scratch() / str(self._files)
        with opened() as packed, path.open("wb") as out:
            while block := packed.read(BLOCK_BYTES):
                self._check_room(archive, len(block))
                self._bytes += len(block)
                out.write(block)
        return File(path, name)

    def _check_room(self, archive: File, size: int, otherwise: str = "") -> None:
        if self._bytes + size > self._max_bytes:
            raise TooLarge(
                f"{_called(archive)} unpacks past the limit of {self._max_bytes:,} bytes{otherwise}; "
                "split the data, or raise POLYLOGIT_MAX_UPLOAD_BYTES."
            )


def _declared_by_gzip(path: Path) -> int:
    """The last four bytes hold the size, modulo 2³² (RFC 1952). In a file cut short they are noise."""
    with path.open("rb") as file:
        packed = file.seek(0, 2)
        file.seek(max(0, packed - 4))
        size = int.from_bytes(file.read(), "little")
    return size if size <= DEFLATE_RATIO * packed else 0


def _called(archive: File) -> str:
    return f'The archive "{archive.name.rpartition("/")[2]}"' if archive.name else "The archive"


@contextmanager
def _unpacking(archive: File) -> Iterator[None]:
    try:
        yield
    except InvalidInput:
        raise
    except RuntimeError:  # zipfile's word for a password, and for a method that it lacks
        raise UnsupportedType(
            f"{_called(archive)} has a password, or is packed by a rare method; unpack it first."
        ) from None
    except _DAMAGE as error:
        if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise DiskFull(f"{_called(archive)} cannot be unpacked: the disk is full.") from None
        raise InvalidInput(f"{_called(archive)} is damaged or cut short; copy or pack it again.") from None
