"""One name's folder.

3.json          a version          3.parts.npy     its sample of parts, for plots
2.deleted       a tombstone        3.kept.npy      the parts that restate its rates
aliases.json    {"production": 3}  history.jsonl   every write
.lock           held by a writer   .writes         a byte longer after each write
"""

import io
import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout
from pydantic import PositiveInt, TypeAdapter, ValidationError

from polylogit.core.arrays import Matrix
from polylogit.disk import disk_errors, read_file, replace_file, retry_in_use, sync_folder
from polylogit.errors import DamagedModel, NotFound, Unavailable
from polylogit.store.ids import PRODUCTION

LOCK_SECONDS = 60
SAMPLES = ("parts", "kept")
_ALIASES = TypeAdapter(dict[str, PositiveInt])
_NUMBERED = re.compile(r"^([1-9][0-9]*)\.(json|deleted)$", re.MULTILINE)

Stamp = tuple[int, int, int, int] | None


def stamp_of(path: str) -> Stamp:
    """What changes when a file is replaced or written to; None if it is absent."""
    try:
        status = os.stat(path)  # noqa: PTH116 - this runs for every prediction
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


class ModelFolder:
    def __init__(self, root: Path, name: str) -> None:
        self.name = name
        self.directory = root / name
        self._stamped = [str(self.directory / file) for file in ("", ".writes", "aliases.json")]

    def stamp(self) -> tuple[Stamp, ...]:
        """Changes with every write. Times alone would not: two writes can share a tick."""
        return tuple(map(stamp_of, self._stamped))

    def path(self, version: int) -> Path:
        return self.directory / f"{version}.json"

    def sample_path(self, version: int, kind: str) -> Path:
        return self.directory / f"{version}.{kind}.npy"

    def _numbered(self) -> list[tuple[str, str]]:
        try:
            return _NUMBERED.findall("\n".join(os.listdir(self.directory)))  # noqa: PTH208
        except (FileNotFoundError, NotADirectoryError):
            return []

    def versions(self) -> list[int]:
        """Newest first."""
        return sorted((int(number) for number, kind in self._numbered() if kind == "json"), reverse=True)

    def aliases(self) -> dict[str, int]:
        try:
            return _ALIASES.validate_json(read_file(self.directory / "aliases.json"))
        except (FileNotFoundError, NotADirectoryError):
            return {}
        except ValidationError:
            raise DamagedModel(
                f'The aliases of "{self.name}" are damaged; restore or remove {self.name}/aliases.json.'
            ) from None

    def live(self) -> int | None:
        """The version that the bare name means, if the name has any."""
        production = self.aliases().get(PRODUCTION)
        if production and self.path(production).exists():
            return production
        versions = self.versions()
        return (production or versions[0]) if versions else None

    def unknown(self) -> NotFound:
        return NotFound(f'There is no model "{self.name}"; train one, or list the models to see their names.')

    def no_version(self, version: int) -> NotFound:
        versions = self.versions()
        if not versions:
            return self.unknown()
        return NotFound(f'"{self.name}" has no version {version}; its newest is {versions[0]}.')

    def no_alias(self, alias: str) -> NotFound:
        return NotFound(f'"{self.name}" has no alias "{alias}".') if self.versions() else self.unknown()

    def sample(self, version: int, kind: str) -> Matrix | None:
        """A version predicts without its samples, so one that is absent or damaged is no error."""
        try:
            sample: Matrix = np.load(self.sample_path(version, kind), allow_pickle=False)
            return sample if sample.ndim == 2 and sample.dtype == np.float64 else None
        except Exception:  # A damaged header raises errors of many kinds.
            return None

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Hold the name's lock. Each of the methods below needs it."""
        with disk_errors():
            if not self.directory.is_dir():
                self.directory.mkdir(parents=True, exist_ok=True)
                sync_folder(self.directory.parent)
            try:
                lock = FileLock(self.directory / ".lock").acquire(LOCK_SECONDS, poll_interval=0.002)
            except Timeout:
                raise Unavailable(
                    f'Another process is holding up writes to "{self.name}"; try again.'
                ) from None
            with lock, (self.directory / ".writes").open("ab") as writes:
                try:
                    yield
                finally:  # Lengthening a file takes no space, so this works on a full disk.
                    writes.truncate(writes.tell() + 1)

    def next_version(self) -> int:
        return 1 + max((int(number) for number, _ in self._numbered()), default=0)

    def publish(self, version: int, content: bytes, parts: Matrix | None, kept: Matrix | None) -> None:
        self.delete_samples(version)
        try:
            for kind, sample in zip(SAMPLES, (parts, kept), strict=True):
                if sample is not None:
                    buffer = io.BytesIO()
                    np.save(buffer, sample)
                    replace_file(self.sample_path(version, kind), buffer.getvalue(), durable=False)
            replace_file(self.path(version), content)
        except OSError:
            self.delete_samples(version)
            raise

    def set_aliases(self, aliases: dict[str, int]) -> None:
        replace_file(self.directory / "aliases.json", json.dumps(aliases, sort_keys=True).encode())

    def delete(self, version: int) -> None:
        tombstone = retry_in_use(self.path(version).replace, self.directory / f"{version}.deleted")
        sync_folder(self.directory)
        tombstone.write_bytes(b"")
        self.delete_samples(version)

    def delete_samples(self, version: int) -> None:
        for kind in SAMPLES:
            retry_in_use(self.sample_path(version, kind).unlink, missing_ok=True)
