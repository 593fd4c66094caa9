"""A stored model in memory, and the one way from parts to its answers: `read`, `decide`, `prediction`."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from polylogit.core.arrays import GAP, Indices, Matrix
from polylogit.core.decision.one_part import OnePart
from polylogit.core.decision.policy import DECISIONS, REJECT, REVIEW
from polylogit.core.decision.predictor import Answers, Predictor, reason_names
from polylogit.model.explanation import Explainer
from polylogit.model.prediction import Prediction
from polylogit.model.storing import predictor_of
from polylogit.schemas.options import FileOptions, LabelOptions
from polylogit.schemas.stored import StoredModel
from polylogit.settings import Settings
from polylogit.tables.cells import is_one_part, table_of
from polylogit.tables.encode import OneRow, places_of, refuse_renamed, scores_of
from polylogit.tables.source import table_from, tables_from
from polylogit.tables.table import Table

FEW_ROWS = 64  # Up to here, reading plain rows one by one is quicker than making a table.
ONE_BY_ONE, NARROW = 3, 128  # So few parts, of so few scores, are decided sooner apart than as a matrix.


class Batch(NamedTuple):
    """Parts to decide, as [features, rows]. `single` is one part that was not given in a list."""

    scores: Matrix
    single: bool = False
    table: Table | None = None


class LoadedModel:
    """`parts` is a sample of training parts for plots, as [1 + features, parts]: 1 if good, then scores."""

    def __init__(self, stored: StoredModel, parts: Matrix | None = None) -> None:
        self.stored = stored
        self.parts = parts
        self.id = f"{stored.name}:{stored.version}" if stored.name and stored.version else None

    @cached_property
    def predictor(self) -> Predictor:
        with np.errstate(all="ignore"):
            return predictor_of(self.stored)

    @cached_property
    def reasons(self) -> NDArray[np.object_]:
        return np.array([*reason_names(self.stored.features), "tester"], object)

    @cached_property
    def explainer(self) -> Explainer:
        return Explainer(self.stored, self.predictor)

    @property
    def columns(self) -> Sequence[str]:
        """The names to expect in a file's header."""
        return [*self.stored.features, *filter(None, [self.stored.label])]

    def tables_in(
        self, source: Any, options: FileOptions, settings: Settings | None = None
    ) -> Iterator[Table]:
        """The parts as one table, or large files in pieces."""
        return tables_from(source, options, self.columns, settings, self.stored.features)

    def table_to_evaluate(
        self, source: Any, options: LabelOptions, settings: Settings | None = None
    ) -> Table:
        """The parts as one table. Of large files, only the columns that are needed stay in memory."""
        named = [*self.columns, options.label, options.id, options.group, options.sample_weight]
        needed = [name for name in named if isinstance(name, str)]
        return table_from(source, options, self.columns, settings, self.stored.features, needed)

    def scores_in(self, table: Table) -> Matrix:
        stored = self.stored
        if not table.rows and not table.names:
            return np.empty((len(stored.features), 0))
        places = self.places_in(table)
        found = scores_of(table, list(places.values()), list(places), stored.categories, stored.units)
        if len(places) == len(stored.features):
            return found
        scores = np.full((len(stored.features), table.rows), GAP)
        scores[[name in places for name in stored.features]] = found
        return scores

    def places_in(self, table: Table) -> dict[str, int]:
        """Each feature's column. A table with names may lack optional features, though not all features."""
        stored = self.stored
        absent = {name for name in stored.optional if table.named and name not in table}
        if absent:
            seen = [*stored.features, *stored.ignored, stored.label, stored.id_column]
            refuse_renamed(table, sorted(absent), filter(None, seen))
        features = [name for name in stored.features if name not in absent] or stored.features
        return dict(zip(features, places_of(table, features, stored.label, stored.ignored), strict=True))

    @cached_property
    def _one_row(self) -> OneRow:
        return OneRow(self.stored.features, self.stored.categories)

    @cached_property
    def _one_part(self) -> OnePart:
        with np.errstate(all="ignore"):
            return OnePart(self.predictor)

    def read(self, scores: Any, with_table: bool = False) -> Batch:
        """One part or many, as lists, objects, columns or an array."""
        single = is_one_part(scores, self.stored.features)
        rows = [scores] if single else scores
        few = self._one_row.rows_of(rows, FEW_ROWS) if type(rows) is dict else rows
        if type(few) is list and 0 < len(few) <= FEW_ROWS and not with_table:
            plain = list(map(self._one_row.read, few))
            if None not in plain:
                with suppress(OverflowError):
                    return Batch(np.array(plain, np.float64).T, single)
        table = table_of(rows, self.stored.features)
        return Batch(self.scores_in(table), single, table)

    def decide(self, scores: Matrix) -> Answers:
        if scores.shape[1] == 1 or (0 < scores.shape[1] <= ONE_BY_ONE and len(scores) <= NARROW):
            each = list(map(self._one_part.decide, scores.T.tolist()))
            if None not in each:
                decisions, probabilities = zip(*each, strict=True)
                reasons = [int(decision == REVIEW) for decision in decisions]
                return Answers(np.array(decisions), np.array(probabilities), np.array(reasons))
        return self.predictor.decide(scores)

    def answers_for(self, batch: Batch) -> Answers:
        """As `decide`; but a part that the tester failed or aborted goes to review, unless it is rejected."""
        answers = self.decide(batch.scores)
        failed = batch.table.declared.failed if batch.table else None
        if failed is not None:
            held = failed & (answers.decision != REJECT)
            for field, value in zip(answers, (REVIEW, np.nan, len(self.reasons) - 1), strict=True):
                field[held] = value
        return answers

    def prediction(self, batch: Batch, answers: Answers, explain: bool, words: NDArray[Any]) -> Prediction:
        """The answers in words. `words` is DECISIONS, as the kind of array that is wanted."""
        decision, probability, reason = answers
        explained = self.explainer.explain(batch.scores, probability) if explain else ()
        if batch.single:
            first = [values[0] for values in explained]
            return Prediction(
                self.id, DECISIONS[decision[0]], probability.item(), self.reasons[reason[0]], *first
            )
        prediction = Prediction(
            self.id, words.take(decision), probability, self._reasons_of(reason), *explained
        )
        if (table := batch.table) is not None:
            prediction.warnings, prediction.index = table.warnings, table.index
            if origins := getattr(table, "origins", None):
                prediction.file, prediction.row = (cells.to_list() for cells in origins().get_columns())
            elif table.from_file:
                prediction.row = list(map(table.line, range(table.rows)))
        return prediction

    def _reasons_of(self, codes: Indices) -> NDArray[np.object_]:
        reasons, given = np.empty(len(codes), object), codes.nonzero()  # The others stay None.
        reasons[given] = self.reasons[codes[given]]
        return reasons
