"""From an id to a loaded model, never a stale one."""

from functools import lru_cache
from pathlib import Path

from polylogit.disk import disk_errors
from polylogit.errors import DamagedModel, InvalidInput, NotFound
from polylogit.model.model import Model
from polylogit.schemas.stored import StoredModel
from polylogit.store.ids import ModelId, parse_id
from polylogit.store.model_folder import ModelFolder, Stamp

# A version may be deleted between finding its number and opening it; the id then means another.
ATTEMPTS = 5


class Reader:
    def __init__(self, root: Path, cached: int) -> None:
        self._root = root
        self._parsed = lru_cache(cached)(self._parse)
        self._resolved = lru_cache(cached)(self._resolve)
        self._loaded = lru_cache(cached)(self._load)

    def get(self, text: str) -> Model:
        folder = self._parsed(text)[0]
        return self._resolved(text, folder.stamp())

    def _parse(self, text: str) -> tuple[ModelFolder, ModelId]:
        model_id = parse_id(text)
        return ModelFolder(self._root, model_id.name), model_id

    def _resolve(self, text: str, stamp: Stamp) -> Model:
        folder, model_id = self._parsed(text)
        with disk_errors():
            for _ in range(ATTEMPTS):
                version = _version(folder, model_id)
                try:
                    status = folder.path(version).stat()
                    return self._loaded(folder.name, version, (status.st_ino, status.st_mtime_ns))
                except (FileNotFoundError, NotADirectoryError):
                    continue
            raise no_version(folder, version)

    def _load(self, name: str, version: int, identity: tuple[int, int]) -> Model:
        """`identity` tells a restored folder's file from the one that had its number before."""
        try:
            stored = StoredModel.read(ModelFolder(self._root, name).path(version).read_bytes())
            return Model.opened(stored.model_copy(update={"name": name, "version": version}))
        except InvalidInput as error:
            raise DamagedModel(
                f"The file of {name}:{version} is damaged or too new. {error.detail} "
                "Restore it, or promote another version."
            ) from None


def _version(folder: ModelFolder, model_id: ModelId) -> int:
    if model_id.version is not None:
        return model_id.version
    if model_id.alias is None:
        return folder.serving()
    if version := folder.aliases().get(model_id.alias):
        return version
    raise no_alias(folder, model_id.alias)


def no_version(folder: ModelFolder, version: int) -> NotFound:
    if not (versions := folder.versions()):
        return folder.unknown()
    return NotFound(f'"{folder.name}" has no version {version}; its newest is {versions[0]}.')


def no_alias(folder: ModelFolder, alias: str) -> NotFound:
    return NotFound(f'"{folder.name}" has no alias "{alias}".') if folder.versions() else folder.unknown()
