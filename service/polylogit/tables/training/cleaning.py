"""From a table's scores to blocks of training rows.

A good part is used if prediction would judge it. A bad part is used if it has any result: testers stop at the
first failure and an open reads 999.9, so to leave those out would be to leave out the failures.
"""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from polylogit.core.arrays import UNSEEN, Indices, Mask, Matrix
from polylogit.core.dataset import Adder, Block, ClassCounts, block_rows, spread_rows
from polylogit.core.decision.policy import fillable
from polylogit.core.features.outliers import OVERLOAD, Fences, fences_of
from polylogit.core.memory_order import by_feature, extremes, take_rows
from polylogit.core.preprocessing.survey import typical_rows
from polylogit.core.threads import add_on_threads, stretches
from polylogit.schemas.options import TrainOptions
from polylogit.schemas.policy import Policy
from polylogit.tables.roles.labels import BAD, GOOD, NEITHER, UNLABELLED, Verdicts
from polylogit.tables.roles.plan import Plan
from polylogit.tables.table import Column, Table, canonical
from polylogit.tables.training.filling import Filler
from polylogit.tables.training.left_out import EXAMPLES, LeftOut
from polylogit.tables.training.limits import FileLimits, passed_by_tester
from polylogit.tables.training.part_ids import part_ids, tell_parts_apart
from polylogit.tables.training.per_row import groups_of, verdicts_of, weights_of

DRAWN_AT_ONCE = 2**20  # scores

_ONES = np.ones(block_rows(1))
_NONE = LeftOut()
_NO_BREAKS = np.zeros((3, 0), np.intp)


@dataclass(frozen=True)
class Cleaned:
    """`breaks` counts the tester's good parts outside the file's limits."""

    blocks: list[Block]
    counts: ClassCounts
    left_out: LeftOut
    breaks: Indices

    def __add__(self, other: "Cleaned") -> "Cleaned":
        return Cleaned(*(value + getattr(other, name) for name, value in vars(self).items()))


@dataclass(frozen=True)
class Cleaner:
    """`limited` marks the features with hard limits, under `impute`. `keyed` rows get a part's number."""

    plan: Plan
    fences: Fences
    filler: Filler
    limits: FileLimits
    optional: Mask
    limited: Mask | None
    keyed: bool

    @classmethod
    def of(
        cls, plan: Plan, table: Table, scores: Matrix, labels: Column, options: TrainOptions, policy: Policy
    ) -> "Cleaner":
        """From all the rows, or from a sample of them."""
        verdicts, most = verdicts_of(table, labels, plan), typical_rows(len(scores))
        rows = np.arange(table.rows) if table.rows <= most else spread_rows(most, table.rows)
        sample, good = take_rows(scores, rows), verdicts[rows] == GOOD

        limits = FileLimits.of(table, plan)
        hard = policy.limits if "limits" in options.policy.model_fields_set else limits.found | policy.limits
        under_limit = {canonical(name) for name, limit in hard.items() if limit != (None, None)}
        limited = np.array([canonical(name) in under_limit for name in plan.features])
        skipped, imputes = set(plan.optional), policy.missing == "impute"
        optional = np.array([name in skipped for name in plan.features])

        fences = fences_of(by_feature(sample), good, table.rows, limited)
        for feature, name in enumerate(plan.features):
            if name in plan.levels:
                fences.near[:, feature] = fences.far[:, feature] = UNSEEN / 2, len(plan.levels[name])

        donors = sample.compress(good, 1)
        if not (clear := fences.clear(*extremes(donors))).all():
            for feature in np.flatnonzero(~clear).tolist():
                donors[feature, fences.outliers(feature, donors[feature])] = np.inf
            donors = donors[:, ~np.isinf(donors).any(0) & ~np.isnan(donors[_results(plan)]).all(0)]
        bad = take_rows(scores, _spread(np.flatnonzero(verdicts == BAD), most))
        filler = Filler(donors, bad, optional | (~limited & imputes))
        keyed = tell_parts_apart(table, plan.tags, verdicts == GOOD, options.id) if plan.tags else False
        return cls(plan, fences, filler, limits, optional, limited if imputes else None, keyed)

    def clean(self, table: Table, scores: Matrix, labels: Column, adder: Adder = add_on_threads) -> Cleaned:
        plan = self.plan
        verdicts = verdicts_of(table, labels, plan)
        weights = weights_of(table, plan.sample_weight, verdicts >= 0)
        lots = plan.tags.get("lot", plan.tags.get("wafer"))
        groups = groups_of(table, lots if plan.group is None else plan.group)
        ids = part_ids(table, plan.tags) if self.keyed else None
        passed = passed_by_tester(table, verdicts) if self.limits.found else None
        step = block_rows(len(scores) + sum(map(len, plan.levels.values())))

        def clean_from(rows: slice) -> Cleaned:
            signs = (verdicts[rows] == GOOD) * 2.0 - 1
            some_weights = _ONES[: len(signs)] if weights is None else weights[rows]
            tags = (None if values is None else values[rows] for values in (groups, ids))
            block, left_out = self._mend(
                Block(scores[:, rows], signs, some_weights, *tags), verdicts[rows], table, rows.start
            )
            breaks = _NO_BREAKS if passed is None else self.limits.breaks(scores[:, rows], plan, passed[rows])
            return Cleaned([block], ClassCounts.of(block), left_out, breaks)

        cleaned: Cleaned = adder(clean_from, stretches(table.rows, step))
        left_out = replace(cleaned.left_out, unlogged=Counter(table.declared.without_results))
        if left_out.stopped:
            left_out = replace(left_out, stopped=0) + self._complete_bad_parts(cleaned.blocks)
        return replace(cleaned, left_out=left_out)

    def _mend(self, block: Block, verdicts: Verdicts, table: Table, start: int) -> tuple[Block, LeftOut]:
        ends = extremes(block.scores)
        doubtful = np.flatnonzero(~self.fences.clear(*ends)).tolist()
        wanted = (verdicts >= 0) & (block.weights > 0)
        if wanted.all() and (np.abs(ends) < OVERLOAD).all():  # A bad part may lie as far out as it likes.
            outliers = (self.fences.outliers(feature, block.scores[feature]) for feature in doubtful)
            if not any((verdicts[rows] == GOOD).any() for rows in outliers):
                return block, _NONE
        scores = by_feature(block.scores)
        empty = wanted & np.isnan(scores[_results(self.plan)]).all(0)
        good = wanted & ~empty & (verdicts == GOOD)
        gaps = self._unexcused(np.isnan(scores)) & good
        faults = gaps | (np.isinf(scores) & good)
        for feature in doubtful:
            faults[feature] |= self.fences.outliers(feature, scores[feature]) & good
        unusable = faults.any(0)
        rows = np.flatnonzero(unusable)[:EXAMPLES].tolist()
        first_faults = [(int(faults[:, row].argmax()), row) for row in rows]

        block = block.take(wanted & ~empty & ~unusable)
        # An unreadable cell of a bad part, such as OPEN, stands as an overload.
        np.clip(block.scores, -OVERLOAD, OVERLOAD, out=block.scores)
        with_gaps = np.isnan(block.scores).any(0)
        left_out = LeftOut(
            unlabelled=_count(verdicts == UNLABELLED),
            neither=_count(verdicts == NEITHER),
            weightless=_by_class(verdicts[~wanted]),
            empty=_by_class(verdicts[empty]),
            unusable=_count(unusable),
            gapped=_count(gaps.any(0)),
            stopped=_count(with_gaps & (block.signs < 0)),
            filled=_count(with_gaps & (block.signs > 0)),
            gaps_by_feature=self._tallied(gaps),
            faults_by_feature=self._tallied(faults),
            examples=tuple(self._example(table, feature, start + row) for feature, row in first_faults),
        )
        return block, left_out

    def _complete_bad_parts(self, blocks: list[Block]) -> LeftOut:
        """In place. Those of all blocks are drawn for together, since each draw loops over the features."""
        gapped = [np.flatnonzero((block.signs < 0) & np.isnan(block.scores).any(0)) for block in blocks]
        scores = np.hstack([block.scores[:, rows] for block, rows in zip(blocks, gapped, strict=True)])
        stopped = 0
        for some in stretches(scores.shape[1], max(1, DRAWN_AT_ONCE // len(scores))):
            gaps = self.filler.telling(scores[:, some])
            gaps |= self._unexcused(np.isnan(scores[:, some]) & ~gaps)
            scores[:, some] = self.filler.filled(scores[:, some], gaps)
            stopped += _count(gaps.any(0))
        shares = np.split(scores, np.cumsum([len(rows) for rows in gapped])[:-1], 1)
        for block, rows, share in zip(blocks, gapped, shares, strict=True):
            if len(rows):  # A block without a fault may be the caller's own array.
                block.scores[:, rows] = share
        return LeftOut(stopped=stopped, filled=_count(np.isnan(scores).any(0)))

    def _unexcused(self, gaps: Mask) -> Mask:
        """The gaps for which prediction would say `missing`."""
        gaps = gaps & ~self.optional[:, None]
        return gaps if self.limited is None else gaps & ~fillable(gaps, self.limited)

    def _tallied(self, cells: Mask) -> Counter[str]:
        return +Counter(dict(zip(self.plan.features, np.count_nonzero(cells, 1).tolist(), strict=True)))

    def _example(self, table: Table, feature: int, row: int) -> str:
        name = self.plan.features[feature]
        value = table.column(name).value(row)
        return f'row {table.line(row):,} "{name[:30]}" ({"empty" if value is None else str(value)[:20]})'


def _results(plan: Plan) -> Any:
    """The features that are results of tests, as an index. A part has a site even if it was never tested."""
    scores = [feature for feature, name in enumerate(plan.features) if name not in plan.levels]
    return scores if plan.levels and scores else slice(None)


def _spread(rows: Indices, most: int) -> Indices:
    return rows if len(rows) <= most else rows[spread_rows(most, len(rows))]


def _count(rows: Any) -> int:
    return int(np.count_nonzero(rows))


def _by_class(verdicts: Verdicts) -> Counter[str]:
    return +Counter(accept=_count(verdicts == GOOD), reject=_count(verdicts == BAD))
