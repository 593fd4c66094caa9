"""A stored model in memory, and the one way from parts to its answers: `read`, `decide`, `prediction`."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from polylogit.core.arrays import GAP, Indices, Matrix
from polylogit.core.decision.policy import ACCEPT, DECISIONS, REJECT, REVIEW, Answers
from polylogit.core.decision.predictor import Predictor, reason_names
from polylogit.errors import InvalidInput
from polylogit.model.explanation import Explainer
from polylogit.model.prediction import Prediction
from polylogit.model.storing import predictor_of
from polylogit.schemas.options import FileOptions, LabelOptions
from polylogit.schemas.stored import StoredModel
from polylogit.settings import Settings
from polylogit.tables.cells import is_one_part, table_of
from polylogit.tables.encode import OneRow, coded, places_of, refuse_renamed, scores_of
from polylogit.tables.roles.identity import identity_of, tags_of
from polylogit.tables.roles.label_search import not_passed
from polylogit.tables.roles.names import of_head
from polylogit.tables.source import table_from, tables_from
from polylogit.tables.table import Table, plural
from polylogit.tables.values import column_of

FEW_ROWS = 64  # Up to here, reading plain rows one by one is quicker than making a table.


class Batch(msgspec.Struct):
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

    def scores_in(self, table: Table, site: Any = None) -> Matrix:
        """`site`, one for all or one for each, serves if the model's site feature is no column."""
        stored = self.stored
        if not table.rows and not table.names:
            return np.empty((len(stored.features), 0))
        places = self.places_in(table)
        found = scores_of(table, list(places.values()), list(places), stored.categories, stored.units)
        if len(places) == len(stored.features):
            return found
        scores = np.full((len(stored.features), table.rows), GAP)
        scores[[name in places for name in stored.features]] = found
        implied = self._implied(identity_of(table, stored).texts("site") if site is None else site)
        for name in implied.keys() - places.keys():
            cells = implied[name] if type(implied[name]) is list else [implied[name]] * table.rows
            if len(cells) != table.rows or (implied[name] is None and name not in stored.optional):
                raise InvalidInput(f'No part has a score for "{name}"; give it, or each part\'s "site".')
            scores[stored.features.index(name)] = coded(column_of(name, cells), stored.categories[name])
        return scores

    def places_in(self, table: Table) -> dict[str, int]:
        """Each feature's column. A table with names may lack optional and implied ones, though not all."""
        stored = self.stored
        absent = {
            name for name in (*stored.optional, *self._implied(None)) if table.named and name not in table
        }
        if skipped := sorted(absent.intersection(stored.optional)):
            seen = [*self.columns, *stored.ignored, *identity_of(table, stored).tags.values()]
            refuse_renamed(table, skipped, seen)
        features = [name for name in stored.features if name not in absent] or stored.features
        return dict(zip(features, places_of(table, features, stored.label, stored.ignored), strict=True))

    @cached_property
    def _equipment(self) -> tuple[str | None, dict[str, str]]:
        categories = self.stored.categories
        heads = {name: levels[0] for name, levels in categories.items() if of_head(name) and len(levels) == 1}
        return tags_of(list(categories), self.stored).get("site"), heads

    def _implied(self, site: Any) -> dict[str, Any]:
        """What need not be among the scores: the site that is given beside them, and a tester's only head."""
        name, heads = self._equipment
        return heads if name is None else heads | {name: site}

    @cached_property
    def _one_row(self) -> OneRow:
        return OneRow(self.stored.features, self.stored.categories)

    def read(self, scores: Any, with_table: bool = False, site: Any = None) -> Batch:
        """One part or many, as lists, objects, columns or an array."""
        single = is_one_part(scores, self.stored.features)
        rows = [scores] if single else scores
        few = self._one_row.rows_of(rows, FEW_ROWS) if type(rows) is dict else rows
        if type(few) is list and 0 < len(few) <= FEW_ROWS and not with_table:
            if type(few[0]) is dict and type(site) is not list and (implied := self._implied(site)):
                few = [implied | row if type(row) is dict else row for row in few]
            plain = list(map(self._one_row.read, few))
            if None not in plain:
                with suppress(OverflowError):
                    return Batch(np.array(plain, np.float64).T, single)
        table = table_of(rows, self.stored.features)
        return Batch(self.scores_in(table, site), single, table)

    def decide(self, scores: Matrix) -> Answers:
        return self.predictor.decide(scores)

    def answers_for(self, batch: Batch) -> Answers:
        """As `decide`; but a part that the tester failed or aborted goes to review, unless it is rejected."""
        answers, table, roles = self.decide(batch.scores), batch.table, self.stored.roles
        failed = table.declared.failed if table else None
        if table and roles and roles.passing:
            failed = not_passed(table, roles.passing) | (False if failed is None else failed)
        if failed is not None:
            held = failed & (answers.decision != REJECT)
            for field, value in zip(answers, (REVIEW, np.nan, len(self.reasons) - 1), strict=True):
                field[held] = value
        return answers

    def warnings_of(self, table: Table, answers: Answers) -> Sequence[str]:
        """The table's own, and one if parts are accepted that it marks as bad."""
        label = {self.stored.label: self.stored.labels.accept} if self.stored.label else {}
        rows = np.flatnonzero(table.mixed and not_passed(table, label) & (answers.decision == ACCEPT))
        if not len(rows):
            return table.warnings
        return [
            *table.warnings,
            f"Accepted {plural(len(rows), 'part')} that the table marks as bad, first row "
            f"{table.line(int(rows[0])):,}; only the scores decide.",
        ]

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
            prediction.warnings, prediction.index = self.warnings_of(table, answers), table.index
            if origins := getattr(table, "origins", None):
                prediction.file, prediction.row = (cells.to_list() for cells in origins().get_columns())
            elif table.from_file:
                prediction.row = list(map(table.line, range(table.rows)))
        return prediction

    def _reasons_of(self, codes: Indices) -> NDArray[np.object_]:
        reasons, given = np.empty(len(codes), object), (codes > 0).nonzero()  # The others stay None.
        reasons[given] = self.reasons[codes[given]]
        return reasons
