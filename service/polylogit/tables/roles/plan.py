"""How training reads a table: which columns are features, and what the labels mean."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from polylogit.core.arrays import Indices
from polylogit.errors import InvalidInput
from polylogit.schemas.card import Description, LabelValues, Roles
from polylogit.schemas.options import LabelOptions, TrainOptions
from polylogit.schemas.replies import ColumnRole, Inspection
from polylogit.tables.encode import levels_of
from polylogit.tables.roles.kinds import Kind
from polylogit.tables.roles.label_search import find_label
from polylogit.tables.roles.labels import BAD, Verdicts, key, keys, pair_among
from polylogit.tables.roles.survey import Survey, survey_of
from polylogit.tables.table import Column, Table, fold, listing
from polylogit.tables.tally import sample_rows, shown


@dataclass(frozen=True)
class Plan:
    """`levels` has the sorted levels of each categorical feature; `ignored` says why a column is left out."""

    features: tuple[str, ...]
    levels: dict[str, tuple[str, ...]]
    units: dict[str, str]
    roles: Roles
    ignored: dict[str, str]
    label: str | None
    verdicts: Verdicts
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
    survey = survey_of(table, labels, options, impute, max_features)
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
    return Plan(
        features=tuple(names[place] for place in survey.features),
        levels={
            names[place]: levels_of(table.column_at(place))
            for place in survey.features
            if place in survey.categories
        },
        units={names[place]: unit for place in survey.features if (unit := table.column_at(place).unit)},
        roles=Roles(ignore=options.ignore, keep=options.keep, categorical=options.categorical),
        ignored=ignored,
        label=names[survey.duties["label"]] if "label" in survey.duties else None,
        verdicts=survey.verdicts,
        warnings=_warnings(table, survey, options),
    )


def _warnings(table: Table, survey: Survey, options: TrainOptions) -> tuple[str, ...]:
    warnings = []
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
    survey = survey_of(table, labels, options, impute, max_features)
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
        warnings=[*table.warnings, *_warnings(table, survey, options)],
    )


def _examples(column: Column, rows: Indices, is_score: bool) -> list[str]:
    """Scores as they were understood; other numbers, such as serials, as they were written."""

    def example(row: int) -> str:
        written = not is_score and column.cells is not None and np.isfinite(column.numbers[row])
        return str(column.cells[row] if written else column.value(row)).strip()[:80]

    filled = rows[~np.isnan(column.numbers[rows])][:100].tolist()
    return list(dict.fromkeys(map(example, filled)))[:3]
