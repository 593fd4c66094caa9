"""The record in the models folder, called as the client's methods are."""

from pathlib import Path
from typing import Any, BinaryIO

from polylogit.disk import opened_whole
from polylogit.record.messages import DecisionFilter, DecisionList, Joined, OutcomeOptions, OutcomeRequest
from polylogit.schemas.history import split_write
from polylogit.store.store import Store


class LocalRecord:
    store: Store

    def decisions(self, limit: int = 100, offset: int = 0, **wanted: Any) -> DecisionList:
        from polylogit.operations import record

        return record.decisions(self.store, DecisionFilter.check(wanted), limit, offset)

    def export_decisions(self, to: Path | BinaryIO, **wanted: Any) -> None:
        from polylogit.operations import record

        with opened_whole(to) as file:
            file.writelines(record.exported(self.store, DecisionFilter.check(wanted)))

    def outcomes(self, name: str, source: Any = None, **options: Any) -> Joined:
        from polylogit.operations import record

        fields, write = split_write(options)
        checked = (OutcomeRequest if source is None else OutcomeOptions).check(fields)
        return record.add_outcomes(self.store, name, source, checked, write)
