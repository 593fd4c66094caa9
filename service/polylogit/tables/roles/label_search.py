"""Finding the label: the column that holds each part's verdict."""

from collections.abc import Mapping, Sequence

import numpy as np

from polylogit.core.arrays import Mask
from polylogit.errors import Choice, InvalidInput, Question
from polylogit.schemas.options import LabelOptions
from polylogit.tables.roles import names
from polylogit.tables.roles.detection import OUTCOME, is_export
from polylogit.tables.roles.labels import WORDS, key, keys, pair_among
from polylogit.tables.roles.profile import Profile, other_than, profiles_of
from polylogit.tables.roles.questions import MOST_CHOICES
from polylogit.tables.table import Column, Table, Value, listing
from polylogit.tables.tally import Tally, counted

FEW_VALUES = 10
# Initials point to the column, but are not enough to say what they mean.
_INITIALS = {"p", "f"}
_FAILED = {"f", "fail", "failed"}


def label_column(table: Table, options: LabelOptions, usual: str | None, features: Sequence[str]) -> Column:
    """The label to evaluate a model against. `usual` is the column that it was trained on."""
    if options.label is not None:
        return table.column(options.label)
    for name in (outcome_column(table), usual, tester_label(table, options)):
        if name is not None and name in table:
            return table.column(name)
    if not table.mixed:
        raise InvalidInput('"labels" is required: one for each row.')
    return find_label(profiles_of(table), options, [*features, *table.declared.tests]).column


def outcome_column(table: Table) -> str | None:
    """What the parts later proved to be, which comes before any verdict that the table had."""
    return table.declared.duties.get("outcome") or (
        OUTCOME if is_export(table) and not joins_export(table) else None
    )


def joins_export(table: Table) -> bool:
    """Whether some rows come from an export of the record, and the others from files with their own label."""
    if "decision" not in table or OUTCOME not in table:
        return False
    undecided, unknown = (np.isnan(table.column(name).numbers) for name in ("decision", OUTCOME))
    return bool(undecided.any() and not unknown.all() and unknown[undecided].all())


def check_export(table: Table) -> None:
    """Usually only accepted parts get an outcome, and a model of those forgets why the others failed."""
    decisions, index = table.column("decision").distinct()
    decided = np.array([*(str(decision).lower() for decision in decisions), ""])[index]
    rejected = decided == "reject" if "reject" in decided else decided != "accept"
    known = ~np.isnan(table.column(outcome_column(table) or OUTCOME).numbers[rejected])
    if 2 * known.sum() <= len(known):
        raise InvalidInput(
            f"In this export of the record, {known.sum():,} of the {len(known):,} rejected parts have an "
            "outcome, so a model of it would forget why parts fail. Add their outcomes, or train on it "
            "together with the files of an earlier training."
        )


def tester_label(table: Table, options: LabelOptions) -> str | None:
    """The file's own verdict, unless the options name labels of some other column."""
    stated = keys([*(options.accept_label or ()), *(options.reject_label or ())])
    return table.declared.duties.get("verdict") if stated <= {"pass", "fail"} else None


def tester_said(table: Table, verdict: str) -> Mask:
    """The rows whose own verdict is this one: "pass" or "fail"."""
    values, index = table.column(table.declared.duties["verdict"]).distinct()
    return np.array([*(value == verdict for value in values), False])[index]


def passing_values(column: Column, passed: Mask) -> list[Value]:
    """Those of a verdict or a bin that mostly stand on parts that passed."""
    values, index = column.distinct()
    balance = np.bincount(index + 1, passed * 2 - 1)[1:]
    return [
        value
        for value, lead in zip(values, balance, strict=True)
        if lead > 0 and value not in (np.inf, -np.inf)
    ]


def not_passed(table: Table, passing: Mapping[str, Sequence[Value]]) -> Mask:
    """The rows whose first filled cell in these columns is not one of that column's passing values.

    Where none is filled, FAIL counts under any other name for a verdict.
    """
    failed = np.zeros(table.rows, np.bool_)
    for place, name in enumerate(table.names):
        if names.of_verdict(name) and (column := table.column_at(place)).codes is not None:
            failed |= np.array([*(key(word) in _FAILED for word in column.words), False])[column.codes]
    for name in reversed(list(passing)) if table.named else ():
        for place in table.places(name):
            (values, index), good = table.column_at(place).distinct(), keys(passing[name])
            fails = np.array([*(key(value) not in good for value in values), False])
            failed = np.where(index >= 0, fails[index], failed)
    return failed


def find_label(profiles: Sequence[Profile], options: LabelOptions, taken: Sequence[str]) -> Profile:
    """The label among the columns that are not `taken`, or a question that lists the likely ones."""
    free = other_than(profiles, [*taken, options.group, options.sample_weight])
    coded = {profile: profile.codes for profile in free if profile.codes}
    few = {one: codes for one, codes in coded.items() if len(codes) <= FEW_VALUES or names.of_bin(one.name)}
    worded = [one for one, codes in few.items() if pair_among(codes) in WORDS or keys(codes) == _INITIALS]
    speaking = [profile for profile in few if profile in worded or names.of_verdict(profile.name)]
    bins = [profile for profile in few if names.of_bin(profile.name)]
    plausible = [one for one in few if not names.of_equipment(one.name) and not names.of_index(one.name)]

    stated = keys([*(options.accept_label or ()), *(options.reject_label or ())])
    # Many columns hold a 1, so a number chooses only among those that are likeliest by their names.
    alone = plausible if len(plausible) == 1 else []
    by_word = any(isinstance(value, str) for value in stated)
    holding = [one for one in (few if by_word else speaking or bins or alone) if stated & keys(few[one])]
    # PASS and FAIL with a stray ABORT is still the label, and so is PASS alone if nothing else is.
    likely = [
        one for one in speaking if len(few[one]) == 2 or (one in worded and len(few[one]) > 2)
    ] or worded
    for candidates in (holding, likely):
        if len(candidates) == 1:
            return candidates[0]

    two_valued = [profile for profile in few if len(few[profile]) == 2]
    if not speaking and two_valued in ([profiles[0]], [profiles[-1]]) and two_valued[0] in plausible:
        # Bin codes under any name have one commonest code, as a yield gives them.
        share = _commonest_share(few[two_valued[0]])
        bins += [one for one in plausible if len(few[one]) > 2 and _commonest_share(few[one]) > share]
        if set(bins) <= set(two_valued):
            return two_valued[0]

    def unlikeliness(profile: Profile) -> tuple[int, ...]:
        values = len(few[profile])
        return *(profile not in found for found in (speaking, plausible, bins)), abs(values - 2), values < 2

    offered = sorted(few, key=unlikeliness)[:MOST_CHOICES]
    choices = tuple(Choice(profile.name, len(few[profile]), counted(few[profile])) for profile in offered)
    raise InvalidInput.asking(_question(choices, [profile.name for profile in profiles]))


def _commonest_share(codes: Tally) -> float:
    return max(codes.values()) / sum(codes.values())


def _question(choices: tuple[Choice, ...], columns: Sequence[str]) -> Question:
    if not choices:
        text = (
            f"No column holds just a few values, as verdicts do; the columns are {listing(columns, 20)}. "
            "Add a column of verdicts, or name it in label."
        )
        return Question("label", text, tuple(map(Choice, columns[:MOST_CHOICES])))
    likely = "; ".join(f'"{choice.value}" holds {choice.note}' for choice in choices[:8])
    more = f"; and {len(choices) - 8} more" if len(choices) > 8 else ""
    text = f"Say which column is the label, for example label={choices[0].value}: {likely}{more}."
    return Question("label", text, choices)
