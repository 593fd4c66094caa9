"""A name's history: one line of JSON for each write, oldest first.

A line is written and synced before its write is made, and gets its line end afterwards. So only the last line
can be in doubt after a kill, and the folder itself shows whether that write was made.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from pydantic import ValidationError

from polylogit.disk import read_file, replace_file
from polylogit.schemas.history import Event, History
from polylogit.store.model_folder import ModelFolder

FILE = "history.jsonl"


def page(folder: ModelFolder, limit: int, offset: int) -> History:
    lines = _lines(folder)
    found = [_parse(line) for line in lines[::-1][offset : offset + limit]]
    events = [event for event in found if event]
    return History(events=events, total=len(lines), unreadable=len(found) - len(events))


def waiting_policy(folder: ModelFolder) -> int | None:
    """The newest version that waits for promotion, and differs from the live one only by policy changes."""
    live = folder.live() or 0
    newest_served, changes = live, []
    for event in _newest_first(folder):
        newest_served = max(newest_served, event.serving or 0)
        if event.event in ("trained", "imported", "policy_changed") and event.version <= newest_served:
            break
        if event.base is not None:
            changes.append(event)
    descendants = {live}
    for event in reversed(changes):
        if event.base in descendants:
            descendants.add(event.version)
    waiting = [
        version for version in descendants if version > newest_served and folder.path(version).exists()
    ]
    return max(waiting, default=None)


def _newest_first(folder: ModelFolder) -> Iterator[Event]:
    return filter(None, map(_parse, reversed(_lines(folder))))


@contextmanager
def recording(folder: ModelFolder, event: Event) -> Iterator[None]:
    """Around the write itself. The caller holds the name's lock, and has called `settle`."""
    try:
        with (folder.directory / FILE).open("ab") as file:
            file.write(event.model_dump_json().encode())
            file.flush()
            os.fsync(file.fileno())
        yield
    finally:
        with suppress(OSError):  # The next writer does it, and readers need not wait for that.
            settle(folder)


def settle(folder: ModelFolder) -> None:
    """End the last line if its write was made, and otherwise take it back."""
    with (folder.directory / FILE).open("a+b") as file:
        end, last = file.seek(0, os.SEEK_END), b""
        while len(last) < end and b"\n" not in last:
            file.seek(max(0, end - 2 * len(last) - 4096))
            last = file.read()
        last = last.rpartition(b"\n")[2]
        if _was_made(folder, last):
            file.write(b"\n")
        elif last:
            file.truncate(end - len(last))


def merge(saved: ModelFolder, folder: ModelFolder, events: Sequence[Event]) -> None:
    """A backup's lines, then those that only the folder has, then these events. It needs the lock."""
    earlier = _lines(saved)
    known = set(earlier)
    later = [line for line in _lines(folder) if line not in known]
    lines = [*earlier, *later, *(event.model_dump_json().encode() for event in events)]
    replace_file(folder.directory / FILE, b"".join(line + b"\n" for line in lines))


def _lines(folder: ModelFolder) -> list[bytes]:
    try:
        *lines, last = read_file(folder.directory / FILE).split(b"\n")
    except (FileNotFoundError, NotADirectoryError):
        return []
    return [*lines, last] if _was_made(folder, last) else lines


def _parse(line: bytes) -> Event | None:
    try:
        return Event.model_validate_json(line)
    except ValidationError:
        return None


def _was_made(folder: ModelFolder, line: bytes) -> bool:
    event = _parse(line) if line else None
    if event is None:
        return False
    match event.event:
        case "promoted":
            return folder.aliases().get(event.alias or "") == event.version
        case "alias_deleted":
            return event.alias not in folder.aliases()
        case "deleted":
            return not folder.path(event.version).exists()
    return folder.path(event.version).exists()
