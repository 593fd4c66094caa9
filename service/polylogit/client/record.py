"""The client's methods on the record of decided parts."""

from os import PathLike
from typing import Any, BinaryIO

from polylogit.client.connection import PATIENT, Connection, given, path_of, query_of
from polylogit.disk import opened_whole
from polylogit.record.messages import DecisionFilter, DecisionList, Joined
from polylogit.schemas.history import split_write
from polylogit.tables.sending import as_json


class RecordClient(Connection):
    """Parts are chosen by `id`, `model`, `lot`, `wafer`, `site`, `decision`, `since` and `until`."""

    def decisions(self, limit: int = 100, offset: int = 0, **wanted: Any) -> DecisionList:
        """Recorded parts, newest first."""
        return DecisionList.model_validate_json(
            self._get("/decisions", limit=limit, offset=offset, **_query(wanted))
        )

    def export_decisions(self, to: str | PathLike[str] | BinaryIO, **wanted: Any) -> None:
        """Write all that match to a CSV file, which `train` takes."""
        with opened_whole(to) as file:
            self._send(
                "GET", "/decisions", {"Accept": "text/csv"}, into=file, params=_query(wanted), timeout=PATIENT
            )

    def outcomes(self, name: str, source: Any = None, **options: Any) -> Joined:
        """Say what parts proved to be: with `id` and `labels`, or in `source`, a file or a data frame."""
        fields, write = split_write(options)
        path, request = path_of("models", name, "outcomes"), {"params": query_of(write), "timeout": PATIENT}
        if source is None:
            reply = self._send("POST", path, {}, content=as_json(given(fields)), **request)
        else:
            reply = self._send_parts(path, source, fields, {}, **request)
        return Joined.model_validate_json(reply.content)


def _query(wanted: dict[str, Any]) -> dict[str, Any]:
    return DecisionFilter.check(wanted).model_dump(mode="json", exclude_none=True)
