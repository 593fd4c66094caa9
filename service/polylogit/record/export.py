"""The record as a CSV file that trains the next version, oldest first and a page at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import sqlalchemy as sql

from polylogit.core.arrays import GAP
from polylogit.core.decision.policy import DECISIONS
from polylogit.errors import InvalidInput
from polylogit.record.database import Database
from polylogit.record.layout import Layout, Words
from polylogit.record.messages import DecisionFilter
from polylogit.record.parts import FIELDS, Key, Parts, read_parts
from polylogit.record.schema import entries
from polylogit.record.search import OUTCOMES, layouts_used, next_page
from polylogit.tables.decided import decided_csv
from polylogit.tables.table import Column, Table, canonical

PAGE_CELLS, PAGE_ROWS = 500_000, 10_000


@dataclass(frozen=True)
class Export:
    """The parts that matched when it began, up to the time `end`. Any process can write its next page."""

    wanted: DecisionFilter
    layouts: dict[int, Layout]
    features: Sequence[str]
    end: int

    def header(self) -> bytes:
        return self._csv({field: [] for field in FIELDS})

    def page(self, database: Database, after: Key | None) -> tuple[bytes, Key | None]:
        """Its lines, and the entry to go on from if there may be more."""
        if not self.layouts:
            return b"", None
        size = min(PAGE_ROWS, 1 + PAGE_CELLS // len(self.features))
        with database.reading() as connection:
            page = next_page(connection, self.wanted, False, after, size)
            due = [one for one in page if one.key[0] <= self.end and one.layout_key in self.layouts]
            parts = read_parts(connection, due)
        more = page and page[-1].key[0] <= self.end
        return self._csv(parts).removeprefix(self.header()), page[-1].key if more else None

    def _csv(self, cells: Parts) -> bytes:
        dies = [die.split(",", 1) if die else (None, None) for die in cells["die"]]
        times = np.datetime_as_string(np.array(cells["time"], "datetime64[us]"), timezone="UTC")
        before = {
            "id": cells["id"],
            "time": times.tolist(),
            "model": list(map("{}:{}".format, cells["name"], cells["version"])),
            "lot": cells["lot"],
            "wafer": cells["wafer"],
            "site": cells["site"],
            "die_x": [x for x, _ in dies],
            "die_y": [y for _, y in dies],
        }
        after = {
            "decision": [DECISIONS[code] for code in cells["decision"]],
            "probability": cells["probability"],
            "reason": cells["reason"],
            "outcome": [OUTCOMES[good] for good in cells["good"]],
        }
        columns = (
            self._own(before)
            | self._scores(cells["layout_key"], cells["scores"], cells["words"])
            | self._own(after)
        )
        nothing = Table([], len(times), lambda place: Column("", np.empty(0)))
        return decided_csv(nothing, {name: _column(name, values) for name, values in columns.items()})

    def _own(self, columns: dict[str, Any]) -> dict[str, Any]:
        """The record's columns give way to a feature of their name. A category "site" is the site."""
        taken, own = set(map(canonical, self.features)), {}
        for name, values in columns.items():
            if name not in taken:
                own[name] = values
            elif name != "site":
                own[f"record_{name}"] = values
        return own

    def _scores(
        self, keys: Sequence[int], scores: Sequence[bytes], words: Sequence[Words | None]
    ) -> dict[str, Any]:
        """Versions may have different features, and may spell them differently."""
        columns = {canonical(name): np.full(len(keys), None) for name in self.features}
        for key in set(keys):
            rows = [row for row, own in enumerate(keys) if own == key]
            found = self.layouts[key].columns([scores[row] for row in rows], [words[row] for row in rows])
            for name, cells in found.items():
                columns[canonical(name)][rows] = np.array(cells, object)
        return {name: columns[canonical(name)].tolist() for name in self.features}


def begin_export(database: Database, wanted: DecisionFilter) -> Export:
    if not database.exists:
        return Export(wanted, {}, [], 0)
    with database.reading() as connection:
        layouts = layouts_used(connection, wanted)
        end = connection.scalar(sql.select(sql.func.max(entries.c.time)))
    features: dict[str, str] = {}
    units: dict[str, str] = {}
    for layout in layouts.values():
        for name in layout.features:
            features.setdefault(canonical(name), name)
        for name, unit in layout.units.items():
            if units.setdefault(canonical(name), unit) != unit:
                raise InvalidInput(
                    f'"{name}" was recorded in {units[canonical(name)]} and in {unit}; export one '
                    f"version at a time, such as model={layout.name}:{layout.version}."
                )
    return Export(wanted, layouts, list(features.values()), end or 0)


def _column(name: str, cells: Sequence[Any]) -> Any:
    if str not in set(map(type, cells)):
        return np.array(cells, float)
    words = [None if cell is None else str(cell) for cell in cells]
    return Column(name, np.full(len(words), GAP), words, np.arange(len(words)))  # type: ignore[arg-type]
