"""Past parts with their verdicts, as blocks of the rows that prediction would judge."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from polylogit.core.arrays import UNSEEN, Mask, Matrix
from polylogit.core.dataset import Adder, Block, ClassCounts, Dataset, block_rows, spread_rows
from polylogit.core.decision.policy import fillable
from polylogit.core.features.outliers import Fences, fences_of
from polylogit.core.memory_order import by_feature, extremes
from polylogit.core.preprocessing.preprocessor import typical_rows
from polylogit.core.threads import add_on_threads, stretches
from polylogit.errors import InvalidInput
from polylogit.schemas.card import Description
from polylogit.schemas.options import TrainOptions
from polylogit.schemas.policy import Policy
from polylogit.tables.encode import scores_of
from polylogit.tables.roles.labels import GOOD, NEITHER, UNLABELLED, Verdicts
from polylogit.tables.roles.plan import Plan, make_plan
from polylogit.tables.table import Column, Table, canonical, plural
from polylogit.tables.training.left_out import EXAMPLES, LeftOut
from polylogit.tables.training.per_row import column_for, groups_of, weights_of

NO_PARTS = "There are no parts; give at least one row of scores."
_ONES = np.ones(block_rows(1))


@dataclass(frozen=True)
class TrainingData:
    plan: Plan
    parts: Dataset
    left_out: LeftOut
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class Cleaned:
    blocks: list[Block]
    counts: ClassCounts
    left_out: LeftOut

    def __add__(self, other: "Cleaned") -> "Cleaned":
        return Cleaned(self.blocks + other.blocks, self.counts + other.counts, self.left_out + other.left_out)


@dataclass(frozen=True)
class Cleaner:
    """Drops the rows that cannot be used. `limited` marks the features with hard limits, under `impute`."""

    plan: Plan
    fences: Fences
    limited: Mask | None

    def clean(self, table: Table, scores: Matrix, labels: Column, adder: Adder = add_on_threads) -> Cleaned:
        verdicts = self.plan.label_map.read(labels)
        weights = weights_of(table, self.plan.sample_weight, verdicts >= 0)
        groups = groups_of(table, self.plan.group)
        step = block_rows(len(scores) + sum(map(len, self.plan.levels.values())))

        def clean_from(rows: slice) -> Cleaned:
            signs = (verdicts[rows] == GOOD) * 2.0 - 1
            some_weights = _ONES[: len(signs)] if weights is None else weights[rows]
            block = Block(scores[:, rows], signs, some_weights, None if groups is None else groups[rows])
            block, left_out = self._drop(block, verdicts[rows], table, rows.start)
            return Cleaned([block], ClassCounts.of(block), left_out)

        cleaned: Cleaned = adder(clean_from, stretches(table.rows, step))
        return cleaned

    def _drop(self, block: Block, verdicts: Verdicts, table: Table, start: int) -> tuple[Block, LeftOut]:
        doubtful = ~self.fences.clear(*extremes(block.scores))
        wanted = (verdicts >= 0) & (block.weights > 0)
        if wanted.all() and not doubtful.any():
            return block, _NONE
        scores = by_feature(block.scores)
        gaps = np.isnan(scores) & wanted
        filled = np.zeros_like(gaps) if self.limited is None else fillable(gaps, self.limited)
        gaps &= ~filled
        faults = gaps | (np.isinf(scores) & wanted)
        for feature in np.flatnonzero(doubtful).tolist():
            faults[feature] |= self.fences.outliers(feature, scores[feature]) & wanted
        unusable = faults.any(0)
        rows = np.flatnonzero(unusable)[:EXAMPLES].tolist()
        first_faults = [(int(faults[:, row].argmax()), row) for row in rows]
        left_out = LeftOut(
            unlabelled=_count(verdicts == UNLABELLED),
            neither=_count(verdicts == NEITHER),
            weightless=_count((verdicts >= 0) & ~wanted),
            unusable=_count(unusable),
            gapped=_count(gaps.any(0)),
            filled=_count(filled.any(0) & ~unusable),
            gaps_by_feature=self._tallied(gaps),
            faults_by_feature=self._tallied(faults),
            examples=tuple(self._example(table, feature, start + row) for feature, row in first_faults),
        )
        return block.take(wanted & ~unusable), left_out

    def _tallied(self, cells: Mask) -> Counter[str]:
        return +Counter(dict(zip(self.plan.features, np.count_nonzero(cells, 1).tolist(), strict=True)))

    def _example(self, table: Table, feature: int, row: int) -> str:
        name = self.plan.features[feature]
        value = table.column(name).value(row)
        return f'row {table.line(row):,} "{name[:30]}" ({"empty" if value is None else str(value)[:20]})'


_NONE = LeftOut()


def _count(rows: Any) -> int:
    return int(np.count_nonzero(rows))


def planned_scores(table: Table, plan: Plan) -> Matrix:
    return scores_of(
        table, [table.place(name) for name in plan.features], plan.features, plan.levels, plan.units
    )


def cleaner_for(plan: Plan, scores: Matrix, options: TrainOptions, policy: Policy) -> Cleaner:
    most = typical_rows(len(scores))
    if scores.shape[1] > most:
        scores = scores[:, spread_rows(most, scores.shape[1])]
    fences = fences_of(by_feature(scores))
    for feature, name in enumerate(plan.features):
        if name in plan.levels:
            fences.near[:, feature] = fences.far[:, feature] = UNSEEN / 2, len(plan.levels[name])
    limited = {canonical(name) for name, limit in policy.limits.items() if limit != (None, None)}
    under_limit = np.array([canonical(name) in limited for name in plan.features])
    imputes = policy.missing == "impute"
    return Cleaner(plan, fences, under_limit if imputes else None)


def named(table: Table, options: TrainOptions) -> Table:
    """Rows as lists take their names from `features`."""
    if table.named or table.mixed or options.features is None:
        return table
    names, convert = [name.strip() for name in options.features], table.convert
    if len(names) != len(table.names):
        raise InvalidInput(
            f'"features" has {plural(len(names), "name")}, '
            f"but each row has {plural(len(table.names), 'score')}."
        )
    return replace(table, names=names, convert=lambda at: replace(convert(at), name=names[at]))


def given_labels(table: Table, labels: Any) -> Column | None:
    if not table.rows:
        raise InvalidInput(NO_PARTS)
    return None if labels is None else column_for(table, "labels", labels)


def training_data_of(
    table: Table,
    labels: Any,
    options: TrainOptions,
    policy: Policy,
    max_features: int,
    previous: Description | None = None,
) -> TrainingData:
    given = given_labels(table, labels)
    table = named(table, options)
    plan = make_plan(
        table, given, options, impute=policy.missing == "impute", max_features=max_features, previous=previous
    )
    scores = planned_scores(table, plan)
    cleaner = cleaner_for(plan, scores, options, policy)
    cleaned = cleaner.clean(table, scores, given or table.column(plan.label or ""))
    parts = Dataset(cleaned.blocks, cleaned.counts)
    return TrainingData(plan, parts, cleaned.left_out, (*table.warnings, *plan.warnings))
