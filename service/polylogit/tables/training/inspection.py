"""How training would read a table, without training."""

import numpy as np

from polylogit.schemas.card import Description
from polylogit.schemas.options import TrainOptions
from polylogit.schemas.replies import ColumnRole, Inspection
from polylogit.tables.roles.assignment import Assignment
from polylogit.tables.roles.detection import DUTIES, FEATURES, Role
from polylogit.tables.roles.labels import BAD, GOOD
from polylogit.tables.roles.plan import warnings_of
from polylogit.tables.roles.profile import Profile
from polylogit.tables.table import Column, Table
from polylogit.tables.tally import sample_rows


def inspect(
    table: Table,
    labels: Column | None,
    options: TrainOptions,
    *,
    impute: bool,
    max_features: int,
    previous: Description | None = None,
) -> Inspection:
    """How `make_plan` would read a table, with its questions as data."""
    found = Assignment(table, labels, options, previous, impute, max_features)
    classes = None
    if found.label_map and found.labels:
        verdicts = found.label_map.read(found.labels)
        classes = {"accept": int((verdicts == GOOD).sum()), "reject": int((verdicts == BAD).sum())}
    return Inspection(
        classes=classes,
        rows=table.rows,
        columns=[_described(profile, found.roles[profile]) for profile in found.profiles],
        labels=found.label_map.values if found.label_map else None,
        questions=found.questions,
        warnings=[*table.warnings, *warnings_of(found)],
    )


def _described(profile: Profile, role: Role) -> ColumnRole:
    column, used = profile.column, role in FEATURES + DUTIES

    def example(row: int) -> str:
        """A score as it was understood; other numbers, such as serials, as they were written."""
        written = role is not Role.SCORE and column.cells is not None and np.isfinite(column.numbers[row])
        return str(column.cells[row] if written else column.value(row)).strip()[:80]

    gaps, rows = np.isnan(column.numbers), sample_rows(len(column.numbers))
    examples = list(dict.fromkeys(map(example, rows[~gaps[rows]][:100].tolist())))
    fields = {"role": role.value, "reason": None} if used else {"role": "ignored", "reason": role.value}
    return ColumnRole.check(
        {"name": profile.name, "gaps": int(gaps.sum()), "examples": examples[:3], **fields}
    )
