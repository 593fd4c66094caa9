"""One look over a table: each column's role, and every question that can be asked so far."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from polylogit.errors import InvalidInput, Question
from polylogit.schemas.card import Description
from polylogit.schemas.options import TrainOptions
from polylogit.tables.roles.kinds import Kind, is_numeric, kind_of
from polylogit.tables.roles.label_search import find_label
from polylogit.tables.roles.labels import BAD, GOOD, UNLABELLED, Verdicts, verdicts_after
from polylogit.tables.roles.leakage import gives_away
from polylogit.tables.roles.memory import DUTIES, IGNORED, NOT_CHOSEN, Memory
from polylogit.tables.roles.questions import gaps_question_of, ignore_question
from polylogit.tables.table import Column, Table, fold, plural
from polylogit.tables.tally import sample

# How many of a file's columns may turn out to be identifiers, dates or empty.
SPARE_COLUMNS = 200


@dataclass
class Survey:
    """Columns are given by their place. `duties` holds the label, group and sample_weight columns."""

    duties: dict[str, int] = field(default_factory=dict)
    features: list[int] = field(default_factory=list)
    categories: set[int] = field(default_factory=set)
    ignored: dict[int, str] = field(default_factory=dict)
    doubts: dict[int, str] = field(default_factory=dict)
    verdicts: Verdicts | None = None
    questions: list[Question] = field(default_factory=list)


def survey_of(
    table: Table,
    labels: Column | None,
    memory: Memory,
    previous: Description | None,
    impute: bool,
    max_features: int,
) -> Survey:
    options = memory.options
    _check_labels(table, labels, options)
    survey = Survey()
    for duty in DUTIES:
        if isinstance(name := getattr(options, duty), str):
            survey.duties[duty] = table.place(name)
    kept = _places(table, options.keep)
    candidates = _candidates(table, memory, kept, survey)
    choosing = table.mixed and options.features is None
    _check_width(len(candidates), max_features, SPARE_COLUMNS if choosing else 0)

    if labels is None and "label" not in survey.duties:
        taken = {
            *survey.duties.values(),
            *kept,
            *_places(table, [*options.ignore, *(options.features or ())]),
            *(at for at, name in enumerate(table.names) if fold(name) in memory.kinds),
            *_places(table, [name for name in memory.roles.ignore if name in table]),
        }
        try:
            label = find_label(table, (place for place in range(len(table.names)) if place not in taken))
        except InvalidInput as error:
            survey.questions += error.questions
        else:
            survey.duties["label"] = label
            survey.ignored.pop(label, None)
            candidates = [place for place in candidates if place != label]
    _sort(table, candidates, kept, memory, choosing, survey)
    _check_width(len(survey.features), max_features, 0)

    column = table.column_at(survey.duties["label"]) if "label" in survey.duties else labels
    if column is not None:
        try:
            survey.verdicts = verdicts_after(previous, column, options, in_table=labels is None)
        except InvalidInput as error:
            if not error.questions:
                raise
            survey.questions += error.questions
    if table.mixed or table.matrix is None or survey.questions:
        _question_features(table, column, kept, impute, survey)
    return survey


def _check_labels(table: Table, labels: Column | None, options: TrainOptions) -> None:
    if not table.rows:
        raise InvalidInput("There are no rows to learn from.")
    if labels is None:
        if options.label is None and not table.mixed:
            raise InvalidInput('"labels" is required: one for each row.')
    elif options.label is not None:
        raise InvalidInput('Give either "labels" or a "label" column, not both.')
    elif len(labels.numbers) != table.rows:
        raise InvalidInput(
            f"The data has {plural(table.rows, 'row')} of scores and {plural(len(labels.numbers), 'label')}; "
            "give one label for each row."
        )


def _check_width(columns: int, max_features: int, spare: int) -> None:
    if columns > max_features + spare:
        raise InvalidInput(
            f"There are {columns:,} columns of scores and the limit is {max_features:,} features; "
            "choose some with features, or raise POLYLOGIT_MAX_FEATURES."
        )


def _places(table: Table, names: Sequence[str]) -> set[int]:
    """Every column of these names, so that `ignore` also settles a name that is used twice."""
    if not names:
        return set()
    for name in names:
        if name not in table:
            table.place(name)  # raises, listing the columns
    folded = set(map(fold, names))
    return {place for place, name in enumerate(table.names) if fold(name) in folded}


def _candidates(table: Table, memory: Memory, kept: set[int], survey: Survey) -> list[int]:
    """The columns that the options leave to be features."""
    options = memory.options
    unwanted = _places(table, options.ignore)
    if both := unwanted & kept:
        raise InvalidInput(f'"{table.names[min(both)]}" is in both ignore and keep; take it out of one.')
    everything = range(len(table.names))
    wanted = everything if options.features is None else [table.place(name) for name in options.features]
    chosen = set(wanted)
    if len(chosen) < len(wanted):
        raise InvalidInput('"features" names a column twice; name each once.')
    busy = set(survey.duties.values())
    for place in everything:
        why = memory.left_out.get(fold(table.names[place]), None if place in chosen else NOT_CHOSEN)
        if place not in busy and (why or place in unwanted):
            survey.ignored[place] = why if why and place not in unwanted else IGNORED
    return [place for place in wanted if place not in busy and place not in survey.ignored]


def _sort(
    table: Table, places: list[int], kept: set[int], memory: Memory, choosing: bool, survey: Survey
) -> None:
    """Make each column a score, a category, or ignored."""
    known = {place: memory.kinds.get(fold(table.names[place])) for place in places}
    categorical = _places(table, memory.options.categorical)
    categorical |= {place for place in places if known[place] is Kind.CATEGORY}
    if table.matrix is not None and not table.mixed:
        survey.features, survey.categories = places, categorical.intersection(places)
        return
    for place in places:
        kind = known[place] or kind_of(table, place)
        if known[place] and place not in kept | categorical and not is_numeric(sample(table, place)):
            example = str(next(iter(sample(table, place).words), ""))[:40]
            survey.doubts[place] = f'is a score in the live version, but holds text such as "{example}"'
        if kind not in (Kind.SCORE, Kind.CATEGORY) and place not in kept | categorical:
            example = str(next(iter(sample(table, place).words), ""))[:40]
            if kind is Kind.DRESSED:
                survey.doubts[place] = (
                    f'holds text such as "{example}", not plain numbers (save it without units or separators)'
                )
            elif choosing:
                survey.ignored[place] = kind.value
                continue
            elif kind in (Kind.IDENTIFIER, Kind.FREE_TEXT) and not table.mixed:
                survey.doubts[place] = f'is text that differs from row to row, such as "{example}"'
        survey.features.append(place)
        if place in categorical or (kind is not Kind.SCORE and not is_numeric(sample(table, place))):
            survey.categories.add(place)


def _question_features(
    table: Table, labels: Column | None, kept: set[int], impute: bool, survey: Survey
) -> None:
    verdicts = _likely_verdicts(labels, survey.verdicts) if labels else np.full(table.rows, GOOD, np.int8)
    if table.mixed and labels:
        for place in survey.features:
            if place not in kept and (how := gives_away(table, place, verdicts)):
                survey.doubts[place] = f"gives the label away ({how})"
    if survey.doubts:
        survey.questions.append(ignore_question({table.names[at]: why for at, why in survey.doubts.items()}))
    if not impute and (table.matrix is None or survey.questions):
        columns = [table.column_at(place) for place in survey.features if place not in survey.doubts]
        if question := gaps_question_of(columns, verdicts >= BAD):
            survey.questions.append(question)


def _likely_verdicts(labels: Column, verdicts: Verdicts | None) -> NDArray[np.int8]:
    """Until the user says, take the commonest label for accept: that is enough to ask the other questions."""
    if verdicts:
        return verdicts.read(labels)
    _, index = labels.distinct()
    rows = np.bincount(index[index >= 0])
    codes = np.full(len(rows) + 1, BAD if len(rows) <= 3 else GOOD, np.int8)
    codes[rows.argmax()], codes[-1] = GOOD, UNLABELLED
    return codes[index]
