"""One name's folder.

3.json          a version          3.parts.npy   its sample of parts, for plots
2.deleted       a tombstone        aliases.json  {"production": 3}
.lock           held by a writer   .writes       a byte longer after each write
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
from polylogit.disk import disk_errors, replace_file, sync_folder
from polylogit.errors import DamagedModel, NotFound, Unavailable
from polylogit.store.ids import PRODUCTION

LOCK_SECONDS = 60
_ALIASES = TypeAdapter(dict[str, PositiveInt])
_NUMBERED = re.compile(r"^([1-9][0-9]*)\.(json|deleted)$", re.MULTILINE)

Stamp = tuple[int, int]


class ModelFolder:
    def __init__(self, root: Path, name: str) -> None:
        self.name = name
        self.directory = root / name
        self._stamped = str(self.directory), str(self.directory / ".writes")

    def stamp(self) -> Stamp:
        """Changes with every write. The folder's time alone would not: two writes can share a tick."""
        folder, writes = self._stamped
        changed = 0
        try:
            changed = os.stat(folder).st_mtime_ns  # noqa: PTH116 - this runs for every prediction
            return changed, os.stat(writes).st_size  # noqa: PTH116
        except OSError:
            return changed, 0

    def path(self, version: int) -> Path:
        return self.directory / f"{version}.json"

    def _parts_path(self, version: int) -> Path:
        return self.directory / f"{version}.parts.npy"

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
            return _ALIASES.validate_json((self.directory / "aliases.json").read_bytes())
        except (FileNotFoundError, NotADirectoryError):
            return {}
        except ValidationError:
            raise DamagedModel(
                f'The aliases of "{self.name}" are damaged; restore or remove {self.name}/aliases.json.'
            ) from None

    def serving(self) -> int:
        """The version that the bare name means."""
        if version := self.aliases().get(PRODUCTION) or next(iter(self.versions()), None):
            return version
        raise self.unknown()

    def unknown(self) -> NotFound:
        return NotFound(f'There is no model "{self.name}"; train one, or list the models to see their names.')

    def parts(self, version: int, features: int) -> Matrix | None:
        """Only plots need the sample, and they can do without."""
        try:
            parts: Matrix = np.load(self._parts_path(version), allow_pickle=False)
        except (OSError, ValueError, EOFError):
            return None
        return parts if parts.ndim == 2 and len(parts) == 1 + features else None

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

    def publish(self, version: int, content: bytes, parts: Matrix | None) -> None:
        self._parts_path(version).unlink(missing_ok=True)
        if parts is not None:
            np.save(buffer := io.BytesIO(), parts)
            replace_file(self._parts_path(version), buffer.getvalue(), durable=False)
        try:
            replace_file(self.path(version), content)
        except OSError:
            self._parts_path(version).unlink(missing_ok=True)
            raise

    def set_aliases(self, aliases: dict[str, int]) -> None:
        replace_file(self.directory / "aliases.json", json.dumps(aliases, sort_keys=True).encode())

    def delete(self, version: int) -> None:
        tombstone = self.path(version).replace(self.directory / f"{version}.deleted")
        sync_folder(self.directory)
        tombstone.write_bytes(b"")
        self._parts_path(version).unlink(missing_ok=True)
