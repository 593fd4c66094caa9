"""The backup: a zip file of each name's folder under models/, and the record as an SQLite file."""

import re
import zlib
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from polylogit.disk import disk_errors, opened_whole
from polylogit.errors import InvalidInput, NotFound
from polylogit.monitor.schema import MONITOR
from polylogit.record.copying import copy_record, copy_versions
from polylogit.record.database import Database, database_of
from polylogit.schemas.base import NAME_PATTERN
from polylogit.schemas.history import WriteOptions
from polylogit.store import snapshot
from polylogit.store.model_folder import ModelFolder
from polylogit.store.store import Store
from polylogit.tables.table import plural

MARK = b"polylogit backup, format 1"
RECORD = "record.sqlite"
_MEMBER = re.compile(rf"models/{NAME_PATTERN}/(?:{snapshot.FILES})|{re.escape(RECORD)}")


class Contents(NamedTuple):
    versions: int
    parts: int

    def __str__(self) -> str:
        return f"{plural(self.versions, 'version')} and {plural(self.parts, 'recorded part')}"


def back_up(store: Store, file: Path) -> Contents:
    """The record goes first, so that each version that it names is there when the models follow."""
    if not _folders(store.root):
        raise NotFound(f"There are no models in {store.root}; give the models folder with --models-dir.")
    with opened_whole(file) as output, TemporaryDirectory(prefix=".backup-", dir=file.parent) as temporary:
        staged = Path(temporary)
        with closing(Database(staged / RECORD)) as copy:
            parts = _copy(database_of(store.settings), copy)
        for folder in _folders(store.root):
            snapshot.copy_name(folder, staged / "models" / folder.name)
        with ZipFile(output, "w", ZIP_DEFLATED, compresslevel=1) as archive:
            archive.comment = MARK
            for path in sorted(staged.rglob("*")):
                name = path.relative_to(staged).as_posix()
                if _MEMBER.fullmatch(name):
                    archive.write(path, name)
        return Contents(sum(len(folder.versions()) for folder in _folders(staged / "models")), parts)


def restore(store: Store, file: Path, write: WriteOptions) -> Contents:
    """Nothing is changed until the whole backup has been read and checked."""
    with disk_errors():
        store.settings.state_dir.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix="restore-", dir=store.settings.state_dir) as temporary:
        staged = Path(temporary)
        _unpack(file, staged)
        pairs = [(saved, store.folder(saved.name)) for saved in _folders(staged / "models")]
        for saved, folder in pairs if not write.force else ():
            snapshot.check_restore(saved, folder)
        with closing(Database(staged / RECORD)) as copy:
            for database in (copy, database_of(store.settings)):
                database.check()
            versions = sum(snapshot.restore_name(saved, folder, write) for saved, folder in pairs)
            return Contents(versions, _copy(copy, database_of(store.settings)))


def _copy(source: Database, target: Database) -> int:
    copy_versions(source, target, MONITOR)
    return copy_record(source, target)


def _unpack(file: Path, to: Path) -> None:
    try:
        with ZipFile(file) as archive:
            if archive.comment != MARK:
                raise InvalidInput(f"{file} is not a backup that this release of polylogit made or can read.")
            archive.extractall(to, [name for name in archive.namelist() if _MEMBER.fullmatch(name)])
    except (BadZipFile, zlib.error, EOFError) as error:
        raise InvalidInput(f"{file} is damaged, or no backup ({error}); nothing was changed.") from None


def _folders(root: Path) -> list[ModelFolder]:
    names = sorted(path.name for path in root.glob("*/") if re.fullmatch(NAME_PATTERN, path.name))
    return [ModelFolder(root, name) for name in names]
