"""From an id to a loaded model, never a stale one."""

from functools import lru_cache
from pathlib import Path

from polylogit.disk import disk_errors, read_file
from polylogit.errors import DamagedModel, InvalidInput
from polylogit.model.model import Model
from polylogit.schemas.stored import StoredModel
from polylogit.store.ids import ModelId, parse_id
from polylogit.store.model_folder import ModelFolder, Stamp, stamp_of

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
        for _ in range(ATTEMPTS):
            version, path = self._resolved(text, folder.stamp())
            model = self._loaded(folder.name, version, stamp_of(path))
            if model is not None:
                return model
        raise folder.no_version(version)

    def _parse(self, text: str) -> tuple[ModelFolder, ModelId]:
        model_id = parse_id(text)
        return ModelFolder(self._root, model_id.name), model_id

    @disk_errors()
    def _resolve(self, text: str, stamp: tuple[Stamp, ...]) -> tuple[int, str]:
        folder, model_id = self._parsed(text)
        version = _version(folder, model_id)
        return version, str(folder.path(version))

    @disk_errors()
    def _load(self, name: str, version: int, stamp: Stamp) -> Model | None:
        """`stamp` tells a restored or damaged file from the one that was there before."""
        try:
            stored = StoredModel.read(read_file(ModelFolder(self._root, name).path(version)))
            return Model.opened(stored.model_copy(update={"name": name, "version": version}))
        except (FileNotFoundError, NotADirectoryError):
            return None
        except InvalidInput as error:
            raise DamagedModel(
                f"The file of {name}:{version} is damaged or too new. {error.detail} "
                "Restore it, or promote another version."
            ) from None


def _version(folder: ModelFolder, model_id: ModelId) -> int:
    if model_id.version is not None:
        return model_id.version
    version = folder.aliases().get(model_id.alias) if model_id.alias else folder.live()
    if version is None:
        raise folder.no_alias(model_id.alias) if model_id.alias else folder.unknown()
    return version
