"""What a retrain remembers of the live version's columns, and how the options that are given replace it."""

from dataclasses import dataclass

from polylogit.errors import InvalidInput
from polylogit.schemas.card import Description, LabelValues, Roles
from polylogit.schemas.options import LabelOptions, TrainOptions
from polylogit.tables.roles.detection import DUTIES, Role
from polylogit.tables.roles.labels import FLAGS, keys, pair_among
from polylogit.tables.roles.questions import accept_question
from polylogit.tables.table import Column, Table, canonical, is_number
from polylogit.tables.tally import tally

UNWANTED = (Role.IGNORED, Role.NOT_CHOSEN, Role.NOT_SELECTED)
# An empty column may fill up; these reasons to leave one out do not pass.
_LASTING = (
    Role.IDENTIFIER,
    Role.INDEX,
    Role.DATE,
    Role.FREE_TEXT,
    Role.LOT,
    Role.FORMER_LABEL,
    Role.BOOKKEEPING,
)


@dataclass(frozen=True)
class Memory:
    """The options with what is remembered filled in, and the live version's role for other columns, by name.

    Both may name columns that the table lacks, so that those are not forgotten.
    """

    options: TrainOptions
    roles: dict[str, Role]


def chosen_features(table: Table, options: TrainOptions) -> list[str] | None:
    """`features`, where it chooses columns. For rows as lists it only names them."""
    return options.features if table.named or table.mixed else None


def recall(table: Table, options: TrainOptions, previous: Description, has_labels: bool) -> Memory:
    """A column that a given option names loses any remembered role that contradicts it."""
    given, before = options.model_fields_set, previous.roles or _format_1_roles(previous)
    wanted = set(
        map(canonical, [*options.keep, *options.categorical, *(chosen_features(table, options) or ())])
    )
    named = [*options.ignore, options.id, *(getattr(options, duty) for duty in DUTIES)]
    unwanted = {canonical(name) for name in named if isinstance(name, str)}

    duties = before.group, before.sample_weight, None if has_labels else previous.label
    recalled: dict[str, str | list[str]] = {
        duty.value: name
        for duty, name in zip(DUTIES, duties, strict=True)
        if name is not None and duty not in given and canonical(name) not in wanted | unwanted
    }
    for option in {"keep", "categorical", "optional"} - given:
        recalled[option] = [name for name in getattr(before, option) if canonical(name) not in unwanted]

    lasting = (*_LASTING, Role.NOT_CHOSEN, Role.NOT_SELECTED)
    roles = {name: Role(why) for name, why in previous.ignored.items() if why in lasting}
    if "ignore" not in given:
        roles = dict.fromkeys(before.ignore, Role.IGNORED) | roles
    if options.select is not None:
        roles = {name: role for name, role in roles.items() if role is not Role.NOT_SELECTED}
    if previous.label is not None and table.named:
        roles[previous.label] = Role.FORMER_LABEL
    roles = {name: role for name, role in roles.items() if canonical(name) not in wanted | unwanted}
    released = set(map(canonical, before.categorical if "categorical" in given else ()))
    for name in previous.features:
        if canonical(name) not in released:
            roles[name] = Role.CATEGORY if name in previous.categories else Role.SCORE
    return Memory(options.model_copy(update=recalled), roles)


def known_labels(model: Description, column: Column, options: LabelOptions, training: bool) -> LabelValues:
    """A model's labels, as far as they hold in this column: another than its own may count the other way."""
    trained_on = model.label or "labels"
    if canonical(column.name) == canonical(trained_on):
        return model.labels
    counts, stated = tally(column), options.accept_label or options.reject_label
    pair = pair_among(counts)
    if pair and pair in FLAGS and not stated and keys(model.labels.accept) & pair[1]:
        doubt = f', and in training "{trained_on}" had {model.labels.accept[0]} for accept'
        raise InvalidInput.asking(accept_question(column, counts, doubt))
    return LabelValues(accept=[], reject=[]) if training or (pair in FLAGS and not stated) else model.labels


def _format_1_roles(previous: Description) -> Roles:
    """Format 1 stored no options, but its card shows what some of them did."""
    return Roles(
        ignore=[name for name, why in previous.ignored.items() if why in UNWANTED],
        categorical=[name for name, levels in previous.categories.items() if all(map(is_number, levels))],
    )
