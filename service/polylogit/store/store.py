"""The models folder: versions that never change, and aliases that point to them."""

import re
from contextlib import suppress
from datetime import UTC, datetime

from polylogit.disk import disk_errors
from polylogit.errors import Conflict, DamagedModel, InvalidInput, NotFound
from polylogit.model.model import Model
from polylogit.model.revision import revised
from polylogit.schemas.base import NAME_PATTERN
from polylogit.schemas.card import CreatedCard, ModelCard
from polylogit.schemas.policy import Policy, PolicyChange
from polylogit.schemas.replies import ModelEntry, ModelList, VersionEntry, VersionList
from polylogit.schemas.stored import StoredModel
from polylogit.settings import Settings
from polylogit.store.ids import PRODUCTION, parse_id, parse_name
from polylogit.store.model_folder import ModelFolder
from polylogit.store.reader import Reader, no_alias, no_version


class Store:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.root = settings.models_dir.absolute()
        self.get = Reader(self.root, settings.cached_models).get

    def _folder(self, name: str) -> ModelFolder:
        return ModelFolder(self.root, parse_name(name))

    def _existing(self, name: str) -> ModelFolder:
        folder = self._folder(name)
        if not folder.directory.is_dir():
            raise folder.unknown()
        return folder

    def with_parts(self, model_id: str) -> Model:
        stored = self.get(model_id).stored
        return Model(stored, self._folder(stored.name or "").parts(stored.version or 0, len(stored.features)))

    @disk_errors()
    def card(self, model_id: str) -> ModelCard:
        card = self.get(model_id).card
        aliases = self._folder(card.name or "").aliases()
        return card.model_copy(update={"aliases": _pointing_to(card.version, aliases)})

    @disk_errors()
    def models(self, limit: int = 100, offset: int = 0) -> ModelList:
        names = sorted(path.name for path in self.root.glob("*/") if re.fullmatch(NAME_PATTERN, path.name))
        listed = [
            (folder, versions) for folder in map(self._folder, names) if (versions := folder.versions())
        ]
        return ModelList(
            models=[_entry(*pair) for pair in listed[offset : offset + limit]], total=len(listed)
        )

    @disk_errors()
    def versions(self, name: str, limit: int = 100, offset: int = 0) -> VersionList:
        folder = self._folder(name)
        if not (versions := folder.versions()):
            raise folder.unknown()
        aliases, entries = folder.aliases(), []
        for version in versions[offset : offset + limit]:
            with suppress(FileNotFoundError):  # deleted meanwhile
                entries.append(_version_entry(folder, version, aliases))
        return VersionList(versions=entries, total=len(versions))

    def next_policy(self, name: str, change: PolicyChange) -> Policy:
        """The policy of a new version: that of the version now serving, changed."""
        try:
            return self.get(name).stored.policy.changed(change)
        except NotFound:
            return Policy().changed(change)

    def add_trained(self, name: str, model: Model, change: PolicyChange) -> CreatedCard:
        folder = self._folder(name)
        with folder.writing():
            # Limits set while the model was training must not be lost.
            if (policy := self.next_policy(name, change)) != model.stored.policy:
                stored = revised(model.stored, policy)
                model = model if stored.policy == model.stored.policy else Model(stored, model.parts)
            return _publish(folder, model)

    def change_policy(self, model_id: str, change: PolicyChange) -> CreatedCard:
        if not change.model_fields_set:
            raise InvalidInput("Give at least one policy field to change, such as threshold or costs.")
        folder = self._existing(parse_id(model_id).name)
        with folder.writing():
            model = self.with_parts(model_id)
            return _publish(
                folder, Model(revised(model.stored, model.stored.policy.changed(change)), model.parts)
            )

    def import_model(self, content: bytes, name: str | None = None) -> CreatedCard:
        """Store an exported file as it is, with its own policy."""
        try:
            stored = StoredModel.read(content)
            stored.check_size(self.settings.max_features, self.settings.max_terms)
            Model.opened(stored)
        except InvalidInput as error:
            raise InvalidInput(f"This is not a model that can be imported. {error.detail}") from None
        if not (name := name or stored.name):
            raise InvalidInput('The model has no name; give one with the "name" option.')
        folder = self._folder(name)
        with folder.writing():
            with suppress(NotFound, DamagedModel):
                serving = self.get(name)
                if lost := [
                    f'"{test}"' for test in serving.stored.policy.limits if test not in stored.policy.limits
                ]:
                    warning = (
                        f"{serving.id} has limits on {', '.join(lost)}, and this imported version has none."
                    )
                    stored = stored.model_copy(update={"warnings": [*stored.warnings, warning]})
            return _publish(folder, Model(stored))

    def set_alias(self, name: str, alias: str, version: int) -> ModelCard:
        folder, alias = self._existing(name), parse_name(alias)
        with folder.writing():
            self.get(f"{name}:{version}")  # A version that cannot be loaded is never promoted.
            folder.set_aliases(folder.aliases() | {alias: version})
            return self.card(f"{name}:{version}")

    def delete_alias(self, name: str, alias: str) -> None:
        folder, alias = self._existing(name), parse_name(alias)
        with folder.writing():
            aliases = folder.aliases()
            if aliases.pop(alias, None) is None:
                raise no_alias(folder, alias)
            folder.set_aliases(aliases)

    def delete(self, model_id: str) -> None:
        name, version, _ = parse_id(model_id)
        if version is None:
            raise InvalidInput(f"Say which version to delete, such as {name}:1.")
        folder = self._existing(name)
        with folder.writing():
            if not folder.path(version).exists():
                raise no_version(folder, version)
            if aliases := _pointing_to(version, folder.aliases()):
                raise Conflict(
                    f'The alias "{aliases[0]}" points to {name}:{version}; move or delete it first.'
                )
            folder.delete(version)


def _publish(folder: ModelFolder, model: Model) -> CreatedCard:
    version, production = folder.next_version(), folder.aliases().get(PRODUCTION)
    identity = {
        "name": folder.name,
        "version": version,
        "created_at": datetime.now(UTC).replace(microsecond=0),
    }
    stored = Model(model.stored.model_copy(update=identity))
    folder.publish(version, stored.to_json(), model.parts)
    return CreatedCard(**dict(stored.card), serving=f"{folder.name}:{production or version}")


def _pointing_to(version: int | None, aliases: dict[str, int]) -> list[str]:
    return [alias for alias, target in aliases.items() if target == version]


def _entry(folder: ModelFolder, versions: list[int]) -> ModelEntry:
    counts = {"name": folder.name, "newest": versions[0], "versions": len(versions)}
    try:
        aliases = folder.aliases()
    except DamagedModel as error:
        return ModelEntry.check(counts | {"serving": None, "aliases": {}, "error": error.detail})
    serving = f"{folder.name}:{aliases.get(PRODUCTION, versions[0])}"
    return ModelEntry.check(counts | {"serving": serving, "aliases": aliases})


def _version_entry(folder: ModelFolder, version: int, aliases: dict[str, int]) -> VersionEntry:
    """Read past the cache, so that a long list pushes no serving model out of it."""
    identity = {"id": f"{folder.name}:{version}", "name": folder.name, "version": version}
    entry = VersionEntry.check(identity | {"aliases": _pointing_to(version, aliases)})
    try:
        stored = StoredModel.read(folder.path(version).read_bytes())
    except InvalidInput as error:
        return entry.model_copy(update={"error": f"Its file is damaged or too new. {error.detail}"})
    brief = stored.validation and stored.validation.model_copy(update={"calibration": [], "trade_off": []})
    details = {name: getattr(stored, name) for name in ("created_at", "degree", "lambda_", "policy")}
    return entry.model_copy(update=details | {"rows": stored.training.rows, "validation": brief})
