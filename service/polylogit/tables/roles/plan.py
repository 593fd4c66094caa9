"""How training reads a table: which columns are features, and what the labels mean."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from polylogit.errors import InvalidInput
from polylogit.schemas.card import Description, Roles
from polylogit.schemas.options import TrainOptions
from polylogit.tables.encode import level_key, levels_of
from polylogit.tables.roles import names
from polylogit.tables.roles.assignment import Assignment
from polylogit.tables.roles.detection import DUTIES, FEATURES, OWN, Role, is_export
from polylogit.tables.roles.label_search import (
    check_export,
    joins_export,
    outcome_column,
    passing_values,
    tester_said,
)
from polylogit.tables.roles.labels import GOOD, WORDS, LabelMap, pair_among
from polylogit.tables.roles.memory import UNWANTED, chosen_features
from polylogit.tables.roles.profile import Profile, other_than
from polylogit.tables.table import Column, Table, Value, canonical, listing
from polylogit.tables.unit_names import same_kind


@dataclass(frozen=True)
class Plan:
    """`levels` has each categorical feature's levels; `ignored` says why a column is left out.

    `group` and `sample_weight` are each a column's name, a value for each row, or None.
    `tags` names the columns that tell which part a row tests. If the table `joins_export` of the record
    to other files, those rows have an outcome in place of the label.
    """

    features: tuple[str, ...]
    levels: dict[str, tuple[str, ...]]
    units: dict[str, str]
    optional: tuple[str, ...]
    tags: dict[str, str]
    roles: Roles
    ignored: dict[str, str]
    label: str | None
    label_map: LabelMap
    joins_export: bool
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
    if is_export(table) and labels is None and not joins_export(table):
        check_export(table)
    found = Assignment(table, labels, options, previous, impute, max_features)
    if found.questions or found.label_map is None:
        raise InvalidInput.asking(*found.questions)
    ignored = {
        one.name: found.roles[one].value
        for one in found.profiles
        if found.roles[one] not in FEATURES + DUTIES
    }
    features = _in_order(found, previous.features if previous else [])
    if not features:
        reasons = listing([f'"{name}" ({why})' for name, why in ignored.items()])
        hint = f"; name one in keep if it is a score: {reasons}" if ignored else "; give at least one"
        raise InvalidInput(f"No column of scores is left to learn from{hint}.")
    levels, units = {}, {}
    for name, profile in features.items():
        if found.roles[profile] is Role.CATEGORY:
            levels[name] = _levels(profile.column, previous.categories.get(name, []) if previous else [])
        elif unit := _unit(table, profile, previous.units.get(name) if previous else None):
            units[name] = unit
    group, weights = (
        None if isinstance(value, str) and value not in table else value
        for value in (found.options.group, found.options.sample_weight)
    )
    optional = tuple(name for name in features if canonical(name) in found.optional)
    tags = _tags(found)
    return Plan(
        features=tuple(features),
        levels=levels,
        units=units,
        optional=optional,
        tags=tags,
        roles=_stored_roles(
            found, ignored, found.label_map, optional, tags, _passing(found, found.label_map, previous)
        ),
        ignored=ignored,
        label=next((profile.name for profile in found.having(Role.LABEL)), None),
        label_map=found.label_map,
        joins_export=found.joins_export,
        group=group,
        sample_weight=weights,
        warnings=warnings_of(found),
    )


def _in_order(found: Assignment, before: Sequence[str]) -> dict[str, Profile]:
    """The features, spelt as in the live version. Its order comes first, unless `features` gives one."""
    table, features = found.table, found.having(*FEATURES)
    unplaced = {canonical(profile.name): profile for profile in features}
    if len(unplaced) < len(features):
        for profile in features:
            table.place(profile.name)  # refuses a name that is used twice
    order = map(canonical, chosen_features(table, found.options) or before)
    placed = {key: unplaced[key] for key in order if key in unplaced} | unplaced
    spelling = {canonical(name): name for name in before}
    return {spelling.get(key, profile.name): profile for key, profile in placed.items()}


def _levels(column: Column, known: Sequence[str]) -> tuple[str, ...]:
    """The known levels, then the new ones, sorted."""
    numbered = set(map(level_key, known))
    return (*known, *(level for level in levels_of(column) if level_key(level) not in numbered))


def _unit(table: Table, profile: Profile, known: str | None) -> str | None:
    """The known unit, unless the column has one that its cells cannot be converted from."""
    if table.matrix is not None or profile.column.unit is None:
        return known
    return (
        known
        if known and profile.column.worded and same_kind(known, profile.column.unit)
        else profile.column.unit
    )


def _tags(found: Assignment) -> dict[str, str]:
    """Without what proved to be a score, and with an identifier or a lot that only its cells showed."""
    roles = {canonical(profile.name): role for profile, role in found.roles.items()}
    kept = set(map(canonical, found.options.keep))

    def holds(tag: str, key: str) -> bool:
        unfit = (Role.LABEL, Role.EMPTY, *(FEATURES if tag == "id" else (Role.SCORE,)))
        return roles[key] not in unfit or key in kept

    tags = {tag: name for tag, name in found.tags.items() if holds(tag, canonical(name))}
    untagged = other_than(found.profiles, tags.values())
    ids = [one for one in untagged if found.roles[one] is Role.IDENTIFIER and one.is_mostly_distinct]
    ids.sort(key=lambda profile: not names.of_identifier(profile.name))
    lots = [profile for profile in untagged if found.roles[profile] is Role.LOT]
    for tag, profiles in (("id", ids), ("lot", lots)):
        if profiles and found.table.names.count(profiles[0].name) == 1:
            tags.setdefault(tag, profiles[0].name)
    return tags


def _stored_roles(
    found: Assignment,
    ignored: dict[str, str],
    label_map: LabelMap,
    optional: Sequence[str],
    tags: dict[str, str],
    passing: dict[str, list[Value]],
) -> Roles:
    options = found.options
    unwanted = [name for name, role in (*found.memory.roles.items(), *ignored.items()) if role in UNWANTED]
    ignore = list({canonical(name): name for name in unwanted}.values())
    duties = {
        duty: name for duty in ("group", "sample_weight") if isinstance(name := getattr(options, duty), str)
    }
    return Roles(
        ignore=ignore,
        keep=options.keep,
        categorical=options.categorical,
        neither=label_map.neither,
        optional=[*optional, *(name for name in options.optional if name not in found.table)],
        tags={tag: name for tag, name in tags.items() if tag != "id"},
        passing=passing,
        **duties,
    )


def _passing(found: Assignment, label_map: LabelMap, previous: Description | None) -> dict[str, list[Value]]:
    """In a datalog, the label and the bins are the tester's own verdict. A plain table's may be anyone's."""
    declared, known = found.table.declared, previous.roles.passing if previous and previous.roles else {}
    if found.labels is None or not (known or declared.limits or declared.tests or declared.duties):
        return known
    passed, passing = label_map.read(found.labels) == GOOD, {}
    if outcome_column(found.table) is None:
        passing = {label.name: label_map.values.accept for label in found.having(Role.LABEL)}
    elif "verdict" in declared.duties:
        passed |= tester_said(found.table, "pass")
    for one in found.having(Role.BOOKKEEPING):
        if one.codes and (
            names.of_bin_code(one.name) or pair_among(one.codes) in WORDS or names.of_verdict(one.name)
        ):
            passing.setdefault(one.name.removeprefix(OWN), passing_values(one.column, passed))
    return {name: values for name, values in (known | passing).items() if values}


def warnings_of(found: Assignment) -> tuple[str, ...]:
    warnings, options = [], found.options
    features = [name for name, role in found.memory.roles.items() if role in FEATURES]
    used = [name for name in (*features, options.group, options.sample_weight) if isinstance(name, str)]
    if lacking := [f'"{name}"' for name in used if name not in found.table]:
        warnings.append(f"The live version was trained with {listing(lacking)}, which this table lacks.")
    return (*warnings, *(found.label_map.warnings(options) if found.label_map else ()))
