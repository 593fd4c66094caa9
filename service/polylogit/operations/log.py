"""The log of changes: one JSON object a line, with no keys and no scores."""

import json
import logging
import sys
from datetime import UTC, datetime


def start_logging() -> None:
    """For the service's processes. A command that works on the folder logs nothing."""
    log = logging.getLogger("polylogit")
    log.addHandler(logging.StreamHandler(sys.stderr))
    log.setLevel(logging.INFO)


def log_event(event: str, **facts: object) -> None:
    line = {"time": datetime.now(UTC).isoformat(timespec="milliseconds"), "event": event, **facts}
    logging.getLogger("polylogit.events").info(json.dumps(line))
