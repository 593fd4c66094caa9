"""The client's methods for watching a line."""

from collections.abc import Sequence
from typing import Any

from polylogit.client.connection import PATIENT, Connection, given, path_of
from polylogit.schemas.monitoring.comparison import Comparison
from polylogit.schemas.monitoring.line import Monitor


class MonitorClient(Connection):
    def monitor(self, model: str, features: Sequence[str] = ()) -> Monitor:
        """A version's line against its training. `features` are shown first, and in detail."""
        return Monitor.model_validate_json(self._get(path_of("models", model, "monitor"), feature=features))

    def compare(
        self, model: str, scores: Any = None, labels: Any = None, *, with_: str | None = None, **options: Any
    ) -> Comparison:
        """A version beside the live one, or `with_`: on these parts, with the options of `evaluate`, or else
        on the recorded ones, by `lot`, `since` and `until`.
        """
        path, query = path_of("models", model, "compare"), given({"with": with_})
        if scores is None:
            reply = self._send("GET", path, params=query | given(options), timeout=PATIENT)
        else:
            reply = self._send_parts(path, scores, options | {"labels": labels}, params=query)
        return Comparison.model_validate_json(reply.content)
