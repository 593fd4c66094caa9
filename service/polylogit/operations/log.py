"""The log of changes: one JSON object a line, with no keys and no scores."""

import json
import logging
from datetime import UTC, datetime


def log_event(event: str, **facts: object) -> None:
    line = {"time": datetime.now(UTC).isoformat(timespec="milliseconds"), "event": event, **facts}
    logging.getLogger("polylogit.events").info(json.dumps(line))
