"""What comes with each row beside its scores: the label, the weight and the group."""

from typing import Any

import numpy as np
import xxhash

from polylogit.core.arrays import Indices, Vector
from polylogit.errors import InvalidInput
from polylogit.tables.encode import level_key
from polylogit.tables.roles.detection import OUTCOME
from polylogit.tables.roles.label_search import tester_said
from polylogit.tables.roles.labels import BAD, GOOD, UNLABELLED, Verdicts
from polylogit.tables.roles.plan import Plan
from polylogit.tables.table import Column, Table, plural
from polylogit.tables.values import aligned, column_of

HEAVIEST = 1e30


def column_for(table: Table, option: str, cells: Any) -> Column:
    """One value for each row of the table."""
    column = column_of(option, aligned(cells, table.index, option))
    if len(column.numbers) != table.rows:
        raise InvalidInput(
            f'"{option}" has {plural(len(column.numbers), "value")} for {plural(table.rows, "row")}; '
            "give one for each row."
        )
    return column


def verdicts_of(table: Table, labels: Column, plan: Plan) -> Verdicts:
    verdicts = plan.label_map.read(labels)
    if table.declared.duties.keys() >= {"outcome", "verdict"}:
        # A later test sees only shipped parts, and a model of those alone forgets why the others failed.
        verdicts = np.where((verdicts == UNLABELLED) & tester_said(table, "fail"), np.int8(BAD), verdicts)
    if not plan.joins_export:
        return verdicts
    values, index = table.column(OUTCOME).distinct()
    outcomes = [{"good": GOOD, "bad": BAD}.get(str(value).lower(), UNLABELLED) for value in values]
    return np.where(index >= 0, np.array([*outcomes, UNLABELLED], np.int8)[index], verdicts)


def _named_or_given(table: Table, option: str, value: Any) -> Column:
    return table.column(value) if isinstance(value, str) else column_for(table, option, value)


def weights_of(table: Table, sample_weight: Any, used: Any) -> Vector | None:
    """The weights, which need to be sound only in the rows that are `used`."""
    if sample_weight is None:
        return None
    column = _named_or_given(table, "sample_weight", sample_weight)
    weights = column.numbers
    sound = (weights == 0) | ((weights > 1 / HEAVIEST) & (weights < HEAVIEST))
    if len(unsound := np.flatnonzero(used & ~sound)):
        row = int(unsound[0])
        found = "empty" if column.value(row) is None else repr(column.value(row))[:40]
        raise InvalidInput(
            f'The weight in row {table.line(row):,} of "{column.name}" is {found}; '
            f"it must be 0, or a number from {1 / HEAVIEST:g} to {HEAVIEST:g}."
        )
    return weights


def groups_of(table: Table, group: Any) -> Indices | None:
    """A number for each row's group, the same in every file. Rows without one form a group together."""
    if group is None:
        return None
    values, index = _named_or_given(table, "group", group).as_categories().distinct()
    numbers = [xxhash.xxh3_64_intdigest(repr(level_key(value)).encode()) >> 1 for value in values]
    return np.array([*numbers, -1], np.intp)[index]
