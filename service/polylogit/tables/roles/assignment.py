"""Giving each column its role, and finding every question that can be asked so far."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from polylogit.errors import InvalidInput, Question
from polylogit.schemas.card import Description
from polylogit.schemas.options import TrainOptions
from polylogit.tables.roles.detection import (
    ANSWERS,
    DUTIES,
    FEATURES,
    OUTCOME,
    Role,
    datalog_role,
    detect_role,
    is_export,
)
from polylogit.tables.roles.identity import identity_of, remembered_tags
from polylogit.tables.roles.label_search import find_label, joins_export, outcome_column, tester_label
from polylogit.tables.roles.labels import BAD, GOOD, LabelMap, Verdicts, label_map_of, likely_verdicts
from polylogit.tables.roles.leakage import leakage
from polylogit.tables.roles.memory import UNWANTED, Memory, known_labels, recall
from polylogit.tables.roles.profile import Profile, profiles_of
from polylogit.tables.roles.questions import gaps_question_of, ignore_question
from polylogit.tables.roles.transposed import refuse_if_transposed
from polylogit.tables.table import Column, Table, canonical

# How many of a file's columns may turn out to be identifiers, dates or empty.
SPARE_COLUMNS = 200


class Assignment:
    """Each column's role: as an option states it, else as the live version had it, else as it is detected.

    `options` holds the remembered options too. `label_map` is None only while `questions` are open.
    """

    def __init__(
        self,
        table: Table,
        labels: Column | None,
        options: TrainOptions,
        previous: Description | None,
        impute: bool,
        max_features: int,
    ) -> None:
        self.table, self.profiles = table, profiles_of(table)
        if labels is None and options.label is None and (outcome := outcome_column(table)):
            options = options.model_copy(update={"label": outcome})
        self.memory = recall(table, options, previous, bool(labels)) if previous else Memory(options, {})
        self.options = self.memory.options
        self.questions: list[Question] = []
        self.label_map: LabelMap | None = None
        self.optional = set(map(canonical, [*self.options.optional, *table.declared.optional]))
        self._doubts: dict[Profile, str] = {}
        self._kept = set(self._named(self.options.keep))
        # Among JSON values and in `features`, every column is meant as a feature.
        self._may_leave_out = table.mixed and options.features is None

        if options.label is not None and options.label not in table:
            refuse_if_transposed(table, self.profiles, options.label)
        _check_options(table, labels, options)
        self.tags = self._tags(previous)
        self.roles = self._stated_roles()
        self.joins_export = labels is None and joins_export(table)
        if is_export(table) or self.joins_export:
            self.roles |= self._export_roles(previous)
        self._check_width(max_features, SPARE_COLUMNS if self._may_leave_out else 0)
        if labels is None and not self.having(Role.LABEL):
            self._find_label()
        column = next((profile.column for profile in self.having(Role.LABEL)), labels)
        self.labels = column
        if column is not None:
            with self._asking():
                known = known_labels(previous, column, options, training=True) if previous else None
                neither = (
                    previous.roles.neither if previous and previous.roles and known is previous.labels else []
                )
                self.label_map = label_map_of(
                    column, options, in_table=labels is None, known=known, neither=neither
                )

        unsettled = [profile for profile in self.profiles if profile not in self.roles]
        if table.matrix is not None and not table.mixed and not self.questions:
            self.roles |= dict.fromkeys(unsettled, Role.SCORE)
        else:
            verdicts = (
                likely_verdicts(column, self.label_map) if column else np.full(table.rows, GOOD, np.int8)
            )
            self.roles |= {profile: self._detected_role(profile, verdicts) for profile in unsettled}
            self._question_features(verdicts, impute)
        self._check_width(max_features, 0)

    def having(self, *roles: Role) -> list[Profile]:
        return [profile for profile in self.profiles if self.roles.get(profile) in roles]

    def _named(self, names: Sequence[object]) -> list[Profile]:
        """Every column of these names, so that `ignore` also settles a name that is used twice."""
        keys = {canonical(name) for name in names if isinstance(name, str)}
        return [profile for profile in self.profiles if keys and canonical(profile.name) in keys]

    def _tags(self, previous: Description | None) -> dict[str, str]:
        """The columns that may tell which part a row tests. Some may yet turn out to be scores."""
        known = remembered_tags(previous) if previous else {}
        if self.options.id is not None:
            known.pop("id", None)
        found = identity_of(self.table, id=self.options.id).tags
        return {**found, **{tag: name for tag, name in known.items() if name in self.table}}

    def _export_roles(self, previous: Description | None) -> dict[Profile, Role]:
        """The record has the site of each part, whether or not the model has a use for it."""
        if canonical(self.options.label or "") in ANSWERS:
            raise InvalidInput(
                f'"{self.options.label}" is a model\'s answer; the label of an export is "outcome".'
            )
        own = ["time", *(name for name in self.table.names if name.startswith("record_"))]
        unstated = [one for one in self._named(own + ["site"] * bool(previous)) if one not in self.roles]
        roles = {profile: Role.BOOKKEEPING for profile in unstated if profile not in self._kept}
        answers = [*ANSWERS, OUTCOME] if self.joins_export else ANSWERS
        return roles | dict.fromkeys(self._named(answers), Role.ANSWER)

    def _stated_roles(self) -> dict[Profile, Role]:
        """Each later statement overrides the earlier ones."""
        options = self.options
        stated = {canonical(name): role for name, role in self.memory.roles.items()}
        stated |= dict.fromkeys(map(canonical, options.categorical), Role.CATEGORY)
        if options.features is not None:
            unchosen = set(map(canonical, self.table.names)) - set(map(canonical, options.features))
            stated |= dict.fromkeys(unchosen, Role.NOT_CHOSEN)
        stated |= dict.fromkeys(map(canonical, options.ignore), Role.IGNORED)
        if options.id is not None:
            stated[canonical(options.id)] = Role.IDENTIFIER
        for duty in DUTIES:
            if isinstance(name := getattr(options, duty), str):
                stated[canonical(name)] = duty
        return {profile: stated[canonical(profile.name)] for profile in self._named(list(stated))}

    def _find_label(self) -> None:
        if not self.table.mixed:
            raise InvalidInput('"labels" is required: one for each row.')
        options = self.options
        if own := tester_label(self.table, options):
            self.roles[self.profiles[self.table.place(own)]] = Role.LABEL
            return
        remembered = [name for name, role in self.memory.roles.items() if role in FEATURES + UNWANTED]
        taken = [*options.keep, *options.ignore, *(options.features or ()), *remembered]
        taken += [*self.table.declared.tests, *(profile.name for profile in self.having(Role.ANSWER))]
        with self._asking():
            self.roles[find_label(self.profiles, options, taken)] = Role.LABEL
        if self.questions:
            refuse_if_transposed(self.table, self.profiles, None)

    def _detected_role(self, profile: Profile, verdicts: Verdicts) -> Role:
        role = datalog_role(profile, self.table) or detect_role(profile, verdicts)
        if role is not Role.EMPTY and profile.name in (self.tags.get("x"), self.tags.get("y")):
            role = Role.BOOKKEEPING
        if role in FEATURES:
            return role
        if profile not in self._kept:
            if role is Role.UNREAD:
                self._doubts[profile] = (
                    f'holds text such as "{profile.example}", not plain numbers '
                    "(save it without units or separators, or name it in categorical)"
                )
            elif self._may_leave_out:
                return role
            elif role in (Role.IDENTIFIER, Role.FREE_TEXT) and not profile.mixed:
                self._doubts[profile] = f'is text that differs from row to row, such as "{profile.example}"'
        return Role.SCORE if profile.is_numeric else Role.CATEGORY

    def _question_features(self, verdicts: Verdicts, impute: bool) -> None:
        doubts, features, declared = self._doubts, self.having(*FEATURES), self.table.declared
        for profile in features:
            if profile in self._kept or profile.name in declared.tests or profile.name in declared.limits:
                continue
            if self.roles[profile] is Role.SCORE and not profile.is_numeric:
                doubts[profile] = (
                    f'is a score in the live version, but holds text such as "{profile.example}"'
                )
            elif profile.mixed and (how := leakage(profile, verdicts)):
                doubts[profile] = f"gives the label away ({how})"
        if doubts:
            self.questions.append(ignore_question({profile.name: why for profile, why in doubts.items()}))
        if not impute and (self.table.matrix is None or self.questions):
            tested = np.zeros(self.table.rows, np.bool_)
            for profile in self.having(Role.SCORE) or features:
                tested |= ~np.isnan(profile.column.numbers)
            required = [
                one for one in features if one not in doubts and canonical(one.name) not in self.optional
            ]
            self.questions += gaps_question_of(
                [profile.column for profile in required],
                tested & (verdicts == GOOD),
                tested & (verdicts == BAD),
            )

    def _check_width(self, max_features: int, spare: int) -> None:
        columns = sum(self.roles.get(profile, Role.SCORE) in FEATURES for profile in self.profiles)
        if columns > max_features + spare:
            refuse_if_transposed(self.table, self.profiles, None)
            raise InvalidInput(
                f"There are {columns:,} columns of scores and the limit is {max_features:,} features; "
                "choose some with features, or raise POLYLOGIT_MAX_FEATURES."
            )

    @contextmanager
    def _asking(self) -> Iterator[None]:
        """Note a step's questions and go on, so that all are asked at once."""
        try:
            yield
        except InvalidInput as error:
            if not error.questions:
                raise
            self.questions += error.questions


def _check_options(table: Table, labels: Column | None, options: TrainOptions) -> None:
    if labels is not None and options.label is not None:
        raise InvalidInput('Give either "labels" or a "label" column, not both.')
    if labels is not None and len(labels.numbers) != table.rows:
        raise InvalidInput(f"There are {table.rows:,} rows of scores and {len(labels.numbers):,} labels.")
    features = options.features or []
    listed = (*options.keep, *options.ignore, *options.categorical, *options.optional)
    absent = [name for name in listed if name not in table]
    for name in (options.id, *(getattr(options, duty) for duty in DUTIES), *absent, *features):
        if isinstance(name, str):
            table.place(name)  # raises unless just one column has this name
    for name in options.keep:
        if canonical(name) in map(canonical, options.ignore):
            raise InvalidInput(f'"{name}" is in both ignore and keep; take it out of one.')
    if len(set(map(canonical, features))) < len(features):
        raise InvalidInput('"features" names a column twice; name each once.')
