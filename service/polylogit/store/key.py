"""The key that the service makes for itself when it needs one and was given none."""

import secrets

from filelock import FileLock

from polylogit.disk import disk_errors, replace_file
from polylogit.settings import Settings


@disk_errors()
def stored_key(settings: Settings) -> str:
    """Made on first use, and readable by its owner alone."""
    path = settings.state_dir / "key"
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        if not path.exists() or not path.read_text().strip():
            replace_file(path, secrets.token_urlsafe(32).encode(), mode=0o600)
        return path.read_text().strip()
