"""Reading the models folder: versions that never change, and aliases that point to them."""

import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from polylogit.core.features.outliers import OVERLOAD
from polylogit.disk import disk_errors, is_device, read_file
from polylogit.errors import DamagedModel, InvalidInput
from polylogit.model.kept_parts import digest
from polylogit.model.model import Model
from polylogit.schemas.base import NAME_PATTERN
from polylogit.schemas.card import ModelCard
from polylogit.schemas.history import History
from polylogit.schemas.replies import ModelEntry, ModelList, VersionEntry, VersionList
from polylogit.schemas.stored import StoredModel
from polylogit.settings import Settings
from polylogit.store import history
from polylogit.store.ids import PRODUCTION, parse_name
from polylogit.store.model_folder import ModelFolder, Stamp, stamp_of
from polylogit.store.reader import Reader


class Store:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.root = settings.models_dir.absolute()
        self.get = Reader(self.root, settings.cached_models).get

    def folder(self, name: str) -> ModelFolder:
        folder = ModelFolder(self.root, parse_name(name))
        if is_device(folder.directory):
            raise InvalidInput(f'Windows keeps the name "{folder.name}" for a device; choose another.')
        return folder

    def with_parts(self, model_id: str) -> Model:
        """A model with its samples of parts, as far as they are whole."""
        stored = self.get(model_id).stored
        folder, version = self.folder(stored.name or ""), stored.version or 0
        parts, kept = folder.sample(version, "parts"), folder.sample(version, "kept")
        if parts is not None and (len(parts) != 1 + len(stored.features) or (abs(parts) > OVERLOAD).any()):
            parts = None
        if kept is not None and digest(kept) != stored.kept_digest:
            kept = None
        return Model(stored, parts, kept)

    @disk_errors()
    def card(self, model_id: str) -> ModelCard:
        card = self.get(model_id).card
        aliases = self.folder(card.name or "").aliases()
        return card.model_copy(update={"aliases": pointing_to(card.version, aliases)})

    @disk_errors()
    def models(self, limit: int = 100, offset: int = 0) -> ModelList:
        names = sorted(path.name for path in self.root.glob("*/") if re.fullmatch(NAME_PATTERN, path.name))
        listed = [(folder, versions) for folder in map(self.folder, names) if (versions := folder.versions())]
        return ModelList(
            models=[_entry(*pair) for pair in listed[offset : offset + limit]], total=len(listed)
        )

    @disk_errors()
    def versions(self, name: str, limit: int = 100, offset: int = 0) -> VersionList:
        folder = self.folder(name)
        if not (versions := folder.versions()):
            raise folder.unknown()
        aliases, entries = folder.aliases(), []
        for version in versions[offset : offset + limit]:
            with suppress(FileNotFoundError):  # deleted meanwhile
                path = folder.path(version)
                entry = _version_entry(folder.name, version, path, stamp_of(str(path)))
                entries.append(entry.model_copy(update={"aliases": pointing_to(version, aliases)}))
        return VersionList(versions=entries, total=len(versions))

    @disk_errors()
    def history(self, name: str, limit: int = 100, offset: int = 0) -> History:
        """It outlasts the versions."""
        folder = self.folder(name)
        found = history.page(folder, limit, offset)
        if not found.total and not folder.versions():
            raise folder.unknown()
        return found


def pointing_to(version: int | None, aliases: dict[str, int]) -> list[str]:
    return [alias for alias, target in aliases.items() if target == version]


def _entry(folder: ModelFolder, versions: list[int]) -> ModelEntry:
    counts = {"name": folder.name, "newest": versions[0], "versions": len(versions)}
    try:
        aliases = folder.aliases()
    except DamagedModel as error:
        return ModelEntry.check(counts | {"serving": None, "aliases": {}, "error": error.detail})
    serving = f"{folder.name}:{aliases.get(PRODUCTION, versions[0])}"
    return ModelEntry.check(counts | {"serving": serving, "aliases": aliases})


@lru_cache(maxsize=1000)
def _version_entry(name: str, version: int, path: Path, stamp: Stamp) -> VersionEntry:
    """Kept apart from the loaded models, so that a long list pushes no serving model out of memory."""
    entry = VersionEntry.check({"id": f"{name}:{version}", "name": name, "version": version, "aliases": []})
    try:
        stored = StoredModel.read(read_file(path))
    except InvalidInput as error:
        return entry.model_copy(update={"error": f"Its file is damaged or too new. {error.detail}"})
    brief = stored.validation and stored.validation.model_copy(update={"calibration": [], "trade_off": []})
    details = {field: getattr(stored, field) for field in ("created_at", "degree", "lambda_", "policy")}
    return entry.model_copy(update=details | {"rows": stored.training.rows, "validation": brief})
