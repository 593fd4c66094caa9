"""One name's files in a backup, and putting them back beside whatever is there now."""

import re
import shutil
from datetime import UTC, datetime
from pathlib import Path

from polylogit.errors import Conflict, DamagedModel, InvalidInput
from polylogit.schemas.history import Event, WriteOptions
from polylogit.schemas.stored import StoredModel
from polylogit.store import history
from polylogit.store.ids import PRODUCTION
from polylogit.store.model_folder import SAMPLES, ModelFolder

FILES = r"[1-9][0-9]*\.(?:json|deleted|parts\.npy|kept\.npy)|aliases\.json|history\.jsonl"


def copy_name(folder: ModelFolder, to: Path) -> None:
    """As it stands between two writes."""
    to.mkdir(parents=True)
    with folder.writing():
        for path in folder.directory.iterdir():
            if re.fullmatch(FILES, path.name):
                shutil.copyfile(path, to / path.name)


def check_restore(saved: ModelFolder, folder: ModelFolder) -> None:
    """Refuse what would change a line's answers."""
    for version in saved.versions():
        if _is_whole(folder.path(version)) and _differs(saved, folder, version):
            raise Conflict(
                f"{folder.name}:{version} is another model here than in the backup; restore into an empty "
                "models folder, or replace it with force."
            )
    live, then = _live(folder), _live(saved)
    if live and then and live != then:
        raise Conflict(
            f"{folder.name}:{live} is live here, and {folder.name}:{then} in the backup; restore into an "
            "empty models folder, or make that one live with force."
        )


def restore_name(saved: ModelFolder, folder: ModelFolder, write: WriteOptions) -> int:
    """How many versions it brought back. After a kill, it can simply be run again."""
    with folder.writing():
        if not write.force:
            check_restore(saved, folder)
        history.settle(folder)
        previous, had_history, before = _live(folder), history.page(folder, 1, 0).total, _aliases(folder)
        lacking = [version for version in saved.versions() if _differs(saved, folder, version)]
        live = _live(saved) or previous
        aliases = _aliases(saved) | before if not write.force else before | _aliases(saved)
        newest = max(saved.versions() + folder.versions(), default=None)
        if live and aliases.get(PRODUCTION, newest) != live:
            aliases[PRODUCTION] = live

        # The live version comes first, and the others only once the aliases are set.
        _bring(saved, folder, [version for version in lacking if version == live])
        if aliases or (folder.directory / "aliases.json").exists():
            folder.set_aliases(aliases)
        _bring(saved, folder, [version for version in lacking if version != live])
        for tombstone in saved.directory.glob("*.deleted"):
            if not folder.path(int(tombstone.stem)).exists():
                (folder.directory / tombstone.name).touch()

        changed = had_history and (lacking or aliases != before)
        events = [_event(live, previous, write)] if changed and live else []
        history.merge(saved, folder, events)
    return len(lacking)


def _bring(saved: ModelFolder, folder: ModelFolder, versions: list[int]) -> None:
    for version in versions:
        samples = (saved.sample(version, kind) for kind in SAMPLES)
        folder.publish(version, saved.path(version).read_bytes(), *samples)
        (folder.directory / f"{version}.deleted").unlink(missing_ok=True)


def _event(live: int, previous: int | None, write: WriteOptions) -> Event:
    who = {"by": write.by, "note": write.note, "forced": write.force}
    return Event(
        time=datetime.now(UTC), event="restored", version=live, previous=previous, serving=live, **who
    )


def _differs(saved: ModelFolder, folder: ModelFolder, version: int) -> bool:
    """A damaged file in the backup never takes the place of one that is here."""
    here, there = folder.path(version), saved.path(version)
    return not here.exists() or (here.read_bytes() != there.read_bytes() and _is_whole(there))


def _is_whole(path: Path) -> bool:
    try:
        StoredModel.read(path.read_bytes())
    except (InvalidInput, FileNotFoundError):
        return False
    return True


def _aliases(folder: ModelFolder) -> dict[str, int]:
    try:
        return folder.aliases()
    except DamagedModel:
        return {}


def _live(folder: ModelFolder) -> int | None:
    try:
        return folder.live()
    except DamagedModel:
        return None
