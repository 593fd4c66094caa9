"""What a retrain remembers of the live version's columns, and how the options that are given replace it."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from polylogit.schemas.card import Description, Roles
from polylogit.schemas.options import TrainOptions
from polylogit.tables.roles.kinds import Kind
from polylogit.tables.table import Table, fold, is_number

IGNORED, NOT_CHOSEN, FORMER_LABEL = "named in ignore", "not in features", "the label of an earlier version"
DUTIES = ("label", "group", "sample_weight")
# An empty column may fill up; these reasons to leave one out do not pass.
_LASTING = (Kind.IDENTIFIER, Kind.DATE, Kind.FREE_TEXT, Kind.LOT, FORMER_LABEL)


@dataclass(frozen=True)
class Memory:
    """The options in force for one table, and what the live version settles beside them.

    `roles` also names columns that this table lacks. `kinds` holds the live version's features, and
    `left_out` why it left a column out; both are keyed by `fold`.
    """

    options: TrainOptions
    roles: Roles
    kinds: dict[str, Kind] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)


def chosen_features(table: Table, options: TrainOptions) -> list[str] | None:
    """`features`, where it chooses columns. For rows as lists it only names them."""
    return options.features if table.named or table.mixed else None


def recall(table: Table, options: TrainOptions, previous: Description | None, has_labels: bool) -> Memory:
    """A column that a given option names loses any remembered role that contradicts it."""
    if previous is None:
        return Memory(options, _roles_in(options))
    given, before = options.model_fields_set, previous.roles or _format_1_roles(previous)
    chosen = chosen_features(table, options)
    wanted = _folded([*options.keep, *options.categorical, *(chosen or ())])
    on_duty = _folded(name for duty in DUTIES if isinstance(name := getattr(options, duty), str))
    unwanted = _folded(options.ignore) | on_duty

    label = None if has_labels else previous.label
    recalled: dict[str, str | list[str]] = {
        duty: name
        for duty, name in zip(DUTIES, (label, before.group, before.sample_weight), strict=True)
        if name is not None and duty not in given and fold(name) not in wanted | unwanted
    }
    for option in {"keep", "categorical"} - given:
        recalled[option] = [name for name in getattr(before, option) if fold(name) not in unwanted]

    reasons = {name: why for name, why in previous.ignored.items() if why in _LASTING}
    for name in before.ignore:
        why = NOT_CHOSEN if previous.ignored.get(name) == NOT_CHOSEN else IGNORED
        if why == NOT_CHOSEN or "ignore" not in given:
            reasons[name] = why
    reasons = {name: why for name, why in reasons.items() if fold(name) not in wanted | unwanted}
    ignore = [*options.ignore, *(name for name, why in reasons.items() if why in (IGNORED, NOT_CHOSEN))]
    if previous.label is not None and table.named and fold(previous.label) not in wanted:
        reasons[previous.label] = FORMER_LABEL

    released = _folded(before.categorical) if "categorical" in given else set()
    kinds = {
        fold(name): Kind.CATEGORY if name in previous.categories else Kind.SCORE
        for name in previous.features
        if fold(name) not in released
    }
    present = {
        option: [name for name in names if name in table] if isinstance(names, list) else names
        for option, names in recalled.items()
        if isinstance(names, list) or names in table
    }
    roles = _roles_in(options.model_copy(update=recalled | {"ignore": ignore}))
    left_out = {fold(name): why for name, why in reasons.items()}
    return Memory(options.model_copy(update=present), roles, kinds, left_out)


def _roles_in(options: TrainOptions) -> Roles:
    group, weights = (
        name if isinstance(name, str) else None for name in (options.group, options.sample_weight)
    )
    return Roles(
        ignore=options.ignore,
        keep=options.keep,
        categorical=options.categorical,
        group=group,
        sample_weight=weights,
    )


def _format_1_roles(previous: Description) -> Roles:
    """Format 1 stored no options, but its card shows what some of them did."""
    return Roles(
        ignore=[name for name, why in previous.ignored.items() if why in (IGNORED, NOT_CHOSEN)],
        categorical=[name for name, levels in previous.categories.items() if all(map(is_number, levels))],
    )


def _folded(names: Iterable[str]) -> set[str]:
    return set(map(fold, names))
