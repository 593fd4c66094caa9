"""The key that the service makes for itself when it needs one and was given none."""

import secrets
from contextlib import suppress

from filelock import FileLock

from polylogit.disk import disk_errors, replace_file
from polylogit.errors import NotFound
from polylogit.settings import Settings


def note_key_source(settings: Settings) -> None:
    """Leave word of whether the starting service was given its key. Such a key is never written down."""
    note = settings.state_dir / "key-was-given"
    with suppress(OSError):  # A read-only folder still serves.
        if settings.api_key is None:
            note.unlink()
        else:
            note.parent.mkdir(parents=True, exist_ok=True)
            note.touch()


@disk_errors()
def key_in_use(settings: Settings) -> str:
    if settings.api_key:
        return settings.api_key.get_secret_value()
    if (settings.state_dir / "key-was-given").exists():
        raise NotFound(
            "The service last started with a key from POLYLOGIT_API_KEY or --api-key, which is not stored; "
            "look in the environment or the command that starts it."
        )
    return stored_key(settings)


@disk_errors()
def stored_key(settings: Settings) -> str:
    """Made on first use, and readable by its owner alone."""
    path = settings.state_dir / "key"
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        if not path.exists() or not path.read_text().strip():
            replace_file(path, secrets.token_urlsafe(32).encode(), mode=0o600)
        return path.read_text().strip()
