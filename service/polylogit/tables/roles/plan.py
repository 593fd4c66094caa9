"""How training reads a table: which columns are features, and what the labels mean."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from polylogit.core.arrays import Indices
from polylogit.errors import InvalidInput
from polylogit.schemas.card import Description, LabelValues, Roles
from polylogit.schemas.options import LabelOptions, TrainOptions
from polylogit.schemas.replies import ColumnRole, Inspection
from polylogit.tables.encode import level_key, levels_of
from polylogit.tables.roles.kinds import Kind
from polylogit.tables.roles.label_search import find_label
from polylogit.tables.roles.labels import BAD, Verdicts, key, keys, pair_among
from polylogit.tables.roles.memory import NOT_CHOSEN, chosen_features, recall
from polylogit.tables.roles.survey import Survey, survey_of
from polylogit.tables.table import Column, Table, fold, listing
from polylogit.tables.tally import sample_rows, shown


@dataclass(frozen=True)
class Plan:
    """`levels` has each categorical feature's levels; `ignored` says why a column is left out.

    `group` and `sample_weight` are each a column's name, a value for each row, or None.
    """

    features: tuple[str, ...]
    levels: dict[str, tuple[str, ...]]
    units: dict[str, str]
    roles: Roles
    ignored: dict[str, str]
    label: str | None
    verdicts: Verdicts
    group: Any
    sample_weight: Any
    warnings: tuple[str, ...]


def make_plan(
    table: Table,
    labels: Column | None,
    options: TrainOptions,
    *,
    impute: bool,
    max_features: int,
    previous: Description | None = None,
) -> Plan:
    """Settle every column's role, or ask all that can be asked at once. `warnings` leaves out the table's."""
    memory = recall(table, options, previous, labels is not None)
    survey = survey_of(table, labels, memory, previous, impute, max_features)
    if survey.questions or survey.verdicts is None:
        raise InvalidInput.asking(*survey.questions)
    names = table.names
    ignored = {names[place]: why for place, why in sorted(survey.ignored.items())}
    if not survey.features:
        reasons = listing([f'"{name}" ({why})' for name, why in ignored.items()])
        hint = f"; name one in keep if it is a score: {reasons}" if ignored else "; give at least one"
        raise InvalidInput(f"No column of scores is left to learn from{hint}.")
    if table.named:
        for place in survey.features:
            table.place(names[place])  # refuses a name that is used twice
    features = {names[place]: place for place in survey.features}
    if previous is not None:
        features = _in_order_of(previous.features, features, chosen_features(table, options) is not None)
    columns = {name: table.column_at(place) for name, place in features.items() if table.matrix is None}
    known = previous.categories if previous else {}
    unchosen = [name for name, why in ignored.items() if why == NOT_CHOSEN]
    ignore = list({fold(name): name for name in (*memory.roles.ignore, *unchosen)}.values())
    return Plan(
        features=tuple(features),
        levels={
            name: _levels(table.column_at(place), known.get(name, ()))
            for name, place in features.items()
            if place in survey.categories
        },
        units={name: column.unit for name, column in columns.items() if column.unit},
        roles=memory.roles.model_copy(update={"ignore": ignore}),
        ignored=ignored,
        label=names[survey.duties["label"]] if "label" in survey.duties else None,
        verdicts=survey.verdicts,
        group=memory.options.group,
        sample_weight=memory.options.sample_weight,
        warnings=_warnings(table, survey, memory.options, previous),
    )


def _in_order_of(before: Sequence[str], features: dict[str, int], ordered: bool) -> dict[str, int]:
    """The features in the live version's spelling and, unless they are `ordered` already, in its order."""
    spelling = {fold(name): name for name in before}
    features = {spelling.get(fold(name), name): place for name, place in features.items()}
    return features if ordered else {name: features[name] for name in before if name in features} | features


def _levels(column: Column, known: Sequence[str]) -> tuple[str, ...]:
    """The known levels, then the new ones, sorted."""
    numbered = set(map(level_key, known))
    return (*known, *(level for level in levels_of(column) if level_key(level) not in numbered))


def _warnings(
    table: Table, survey: Survey, options: TrainOptions, previous: Description | None
) -> tuple[str, ...]:
    warnings = []
    if previous is not None:
        roles = previous.roles or Roles()
        used = [*previous.features, roles.group, roles.sample_weight]
        if lacking := [f'"{name}"' for name in used if name is not None and name not in table]:
            warnings.append(f"The live version was trained with {listing(lacking)}, which this table lacks.")
    lots = [table.names[place] for place, why in survey.ignored.items() if why == Kind.LOT]
    if lots and options.group is None:
        warnings.append(
            f'"{lots[0]}" is left out as a lot, batch or wafer; with group={lots[0]}, validation shows how '
            "the model does on new ones."
        )
    if (verdicts := survey.verdicts) and verdicts.otherwise == BAD:
        pair = pair_among(dict.fromkeys(verdicts.accept + verdicts.reject, 1))
        strays = [shown(value) for value in verdicts.reject if pair and key(value) not in pair[0] | pair[1]]
        if strays:
            warnings.append(f"The label {listing(strays)} counts as reject; reject_label can leave it out.")
    if verdicts and options.accept_label:
        seen = keys(verdicts.accept)
        if absent := [shown(value) for value in options.accept_label if key(value) not in seen]:
            warnings.append(f"No row has the accept_label {listing(absent)}.")
    return tuple(warnings)


def label_column(table: Table, options: LabelOptions, usual: str | None, features: Sequence[str]) -> Column:
    """The verdicts to evaluate a model against. `usual` is the column that it was trained on."""
    if options.label is not None:
        return table.column(options.label)
    if usual is not None and usual in table:
        return table.column(usual)
    if not table.mixed:
        raise InvalidInput('"labels" is required: one for each row.')
    duties = [name for name in (options.group, options.sample_weight) if isinstance(name, str)]
    taken = {fold(name) for name in (*features, *duties)}
    return table.column_at(
        find_label(table, (at for at, name in enumerate(table.names) if fold(name) not in taken))
    )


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
    memory = recall(table, options, previous, labels is not None)
    survey = survey_of(table, labels, memory, previous, impute, max_features)
    roles = (
        dict.fromkeys(survey.features, "score")
        | dict.fromkeys(survey.categories, "category")
        | {place: duty for duty, place in survey.duties.items()}
    )
    rows = sample_rows(table)
    columns = [
        ColumnRole.check(
            {
                "name": name,
                "role": roles.get(place, "ignored"),
                "reason": survey.ignored.get(place),
                "gaps": int(np.count_nonzero(np.isnan(table.column_at(place).numbers))),
                "examples": _examples(table.column_at(place), rows, is_score=roles.get(place) == "score"),
            }
        )
        for place, name in enumerate(table.names)
    ]
    verdicts = survey.verdicts
    return Inspection(
        rows=table.rows,
        columns=columns,
        labels=LabelValues(accept=list(verdicts.accept), reject=list(verdicts.reject)) if verdicts else None,
        questions=survey.questions,
        warnings=[*table.warnings, *_warnings(table, survey, memory.options, previous)],
    )


def _examples(column: Column, rows: Indices, is_score: bool) -> list[str]:
    """Scores as they were understood; other numbers, such as serials, as they were written."""

    def example(row: int) -> str:
        written = not is_score and column.cells is not None and np.isfinite(column.numbers[row])
        return str(column.cells[row] if written else column.value(row)).strip()[:80]

    filled = rows[~np.isnan(column.numbers[rows])][:100].tolist()
    return list(dict.fromkeys(map(example, filled)))[:3]
