"""Every write to a name: through the gate, into the history, and onto the disk."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import UTC, datetime
from typing import Any

from xxhash import xxh3_128_hexdigest

from polylogit.errors import Conflict, DiskFull, InvalidInput, Unavailable
from polylogit.model.model import Model
from polylogit.operations.differences import Difference, differences
from polylogit.operations.log import log_event
from polylogit.schemas.card import WrittenCard
from polylogit.schemas.history import Event, EventKind, PublishOptions, WriteOptions
from polylogit.schemas.stored import StoredModel
from polylogit.store import history
from polylogit.store.ids import PRODUCTION
from polylogit.store.store import Store, pointing_to

# A message spells out this many changes; `changes` has them all.
SHOWN_CHANGES = 6
REMEMBERED_WRITES = 100  # how far back a repeated `once` is looked for


@contextmanager
def writing(store: Store, name: str, options: WriteOptions, creates: bool = False) -> Iterator["Writer"]:
    folder = store.folder(name)
    if not creates and not folder.directory.is_dir():
        raise folder.unknown()
    with folder.writing():
        yield Writer(store, name, options)


class Writer:
    """One name, while its lock is held."""

    def __init__(self, store: Store, name: str, options: WriteOptions) -> None:
        self._store, self._folder, self._options = store, store.folder(name), options
        self._name = self._folder.name
        self._once = options.once if isinstance(options, PublishOptions) else None
        history.settle(self._folder)

    def publish(
        self, kind: EventKind, model: Model, asked: object, base: int | None = None, **logged: Any
    ) -> WrittenCard:
        """Store a version. It goes live if it is the first, is promoted, or the name follows its newest.

        `asked` is the request's content, which a repeat under one `once` must have too.
        """
        folder, options = self._folder, self._options
        digest = self._once and xxh3_128_hexdigest(repr((kind, asked, options)).encode())
        if earlier := self._repeated(digest):
            return self._written(self._store.get(self._id(earlier)).stored, [])
        version, live, aliases = folder.next_version(), folder.live(), folder.aliases()
        now = datetime.now(UTC).replace(microsecond=0)
        identity = {"name": self._name, "version": version, "created_at": now}
        stored = model.stored.model_copy(update=identity | {"by": options.by, "note": options.note})
        found = self._differences(live, stored)

        # The alias is set first, so that no kill can leave the new version live by accident.
        production = version if live is None else aliases.get(PRODUCTION)
        if production is None and self._stopped(found):
            production = live
            held = f"This version did not go live when stored; production was set to {self._id(live)}."
            stored = stored.model_copy(
                update={"warnings": [*stored.warnings, f"{held} {_spelt(self._stopped(found))}"]}
            )
        with self._recording(kind, version, production or version, found, base=base, digest=digest):
            if production and production != aliases.get(PRODUCTION):
                folder.set_aliases(aliases | {PRODUCTION: production})
            folder.publish(version, stored.to_json(), model.parts, model.kept)

        promotes = isinstance(options, PublishOptions) and options.promote and production != version
        serving = version if promotes and not self._stopped(found) else production or version
        log_event(kind, model=self._id(version), serving=self._id(serving), **logged)
        if promotes:
            self._pass_gate(version, found, just_stored=True)
            self._point(PRODUCTION, version, found)
        return self._written(stored, found)

    def set_alias(self, alias: str, version: int) -> WrittenCard:
        stored = self._store.get(self._id(version)).stored  # One that cannot be loaded is never promoted.
        found = self._differences(self._folder.live(), stored)
        if alias == PRODUCTION:
            self._pass_gate(version, found)
        self._point(alias, version, found)
        return self._written(stored, found)

    def delete_alias(self, alias: str) -> None:
        aliases = self._folder.aliases()
        if alias not in aliases:
            raise self._folder.no_alias(alias)
        version = aliases.pop(alias)
        serving = aliases.get(PRODUCTION) or max(self._folder.versions(), default=None)
        with self._recording("alias_deleted", version, serving, self._handing_over(serving), alias=alias):
            self._folder.set_aliases(aliases)
        log_event("alias_deleted", model=self._name, alias=alias)

    def delete(self, version: int) -> None:
        folder = self._folder
        if not folder.path(version).exists():
            raise folder.no_version(version)
        if not self._options.force:
            self._check_unrecorded(version)
        for alias in pointing_to(version, folder.aliases()):
            if not self._options.force:
                raise Conflict(
                    f'The alias "{alias}" points to {self._id(version)}; '
                    "move or delete it first, or delete the version with force."
                )
            self.delete_alias(alias)
        serving = folder.aliases().get(PRODUCTION) or max(set(folder.versions()) - {version}, default=None)
        found = self._handing_over(serving)
        folder.delete_samples(version)  # On a full disk, this makes room for the history's line.
        with self._recording("deleted", version, serving, found):
            folder.delete(version)
        log_event("deleted", model=self._id(version))

    def delete_all(self) -> None:
        live = self._folder.live()
        if live is None:
            raise self._folder.unknown()
        for version in sorted(self._folder.versions(), key=lambda version: version == live):
            self.delete(version)

    def _repeated(self, digest: str | None) -> int | None:
        """The version that this same write has stored already."""
        events = history.page(self._folder, REMEMBERED_WRITES, 0).events if digest else []
        first = next((event for event in reversed(events) if event.once == self._once), None)
        if first and first.digest not in (digest, None):
            raise Conflict(
                f'Another request stored {self._id(first.version)} under this "once"; use a new one.'
            )
        return first.version if first else None

    def _check_unrecorded(self, version: int) -> None:
        from polylogit.record.database import database_of
        from polylogit.record.search import names_version

        try:
            named = names_version(database_of(self._store.settings), self._name, version)
        except (DiskFull, Unavailable) as error:
            doubt = f"It may name {self._id(version)}, which until then is deleted only with force."
            raise type(error)(f"{error.detail} {doubt}") from None
        if named:
            raise Conflict(
                f"{self._id(version)} decided parts that are in the record, and shows how; "
                "keep it, or delete it with force."
            )

    def _point(self, alias: str, version: int, found: list[Difference]) -> None:
        serving = version if alias == PRODUCTION else self._folder.live()
        with self._recording("promoted", version, serving, found, alias=alias):
            self._folder.set_aliases(self._folder.aliases() | {alias: version})
        log_event("promoted", model=self._id(version), alias=alias)

    def _handing_over(self, version: int | None) -> list[Difference]:
        """The gate, for a write that leaves the bare name to this version."""
        live = self._folder.live()
        if version is None or version == live:
            return []
        found = self._differences(live, self._store.get(self._id(version)).stored)
        self._pass_gate(version, found)
        return found

    def _differences(self, live: int | None, other: StoredModel) -> list[Difference]:
        if live is None or live == other.version:
            return []
        try:  # A file that fails its checksum still shows what the stations were used to.
            before = StoredModel.read(self._folder.path(live).read_bytes(), verify=False)
        except (InvalidInput, FileNotFoundError):
            return [
                Difference(f"It cannot be compared with {self._id(live)}, whose file is damaged or gone.")
            ]
        return differences(before, other)

    def _stopped(self, found: list[Difference]) -> list[str]:
        return [] if self._options.force else [difference.text for difference in found if difference.gated]

    def _pass_gate(self, version: int, found: list[Difference], just_stored: bool = False) -> None:
        changes = self._stopped(found)
        if not changes:
            return
        model_id, live = self._id(version), self._id(self._folder.live())
        outcome = f"{model_id} is stored, but may not" if just_stored else f"{model_id} may not"
        remedy = "promote it with force" if just_stored else "repeat this with force"
        error = Conflict(f"{outcome} take the place of {live}. {_spelt(changes)} If that is meant, {remedy}.")
        error.changes, error.model = changes, model_id
        raise error

    def _recording(
        self, kind: EventKind, version: int, serving: int | None, found: list[Difference], **fields: Any
    ) -> AbstractContextManager[None]:
        options, previous = self._options, self._folder.live()
        event = Event(
            time=datetime.now(UTC),
            event=kind,
            version=version,
            previous=previous,
            serving=serving,
            by=options.by,
            note=options.note,
            forced=options.force,
            once=self._once,
            changes=[difference.text for difference in found if serving != previous],
            **fields,
        )
        return history.recording(self._folder, event)

    def _written(self, stored: StoredModel, found: list[Difference]) -> WrittenCard:
        model_id, serving = self._id(stored.version), self._id(self._folder.live())
        notice = f'{model_id} is live: stations that ask for "{self._name}" get it.'
        if serving != model_id:
            force = any(difference.gated for difference in found)
            step = (
                "The gate stops it, for the changes listed. If they are meant,"
                if force
                else "To make it live,"
            )
            notice = (
                f'{model_id} is not live: stations that ask for "{self._name}" still get {serving}. '
                f"{step} run `polylogit promote {model_id}{' --force' * force}`, or send "
                f'{{"version": {stored.version}}} '
                f"to PUT /models/{self._name}/aliases/production{'?force=true' * force}."
            )
        card = dict(Model(stored).card) | {"aliases": pointing_to(stored.version, self._folder.aliases())}
        return WrittenCard(**card, serving=serving, changes=[text for text, _ in found], notice=notice)

    def _id(self, version: int | None) -> str:
        return f"{self._name}:{version}"


def _spelt(changes: list[str]) -> str:
    more = len(changes) - SHOWN_CHANGES
    return " ".join(changes[:SHOWN_CHANGES]) + (f" There are {more:,} more such changes." if more > 0 else "")
