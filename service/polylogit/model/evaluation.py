"""Judging a model on fresh parts, as it would decide them."""

from collections import Counter
from typing import Any

import numpy as np

from polylogit.core.arrays import Mask, Matrix
from polylogit.core.dataset import Block
from polylogit.core.decision.policy import REVIEW
from polylogit.core.selection.drift import with_latest
from polylogit.core.selection.folds import in_units, last_tests
from polylogit.core.selection.held_out import judge
from polylogit.errors import InvalidInput
from polylogit.model import figures
from polylogit.model.loaded import LoadedModel
from polylogit.schemas.options import LabelOptions
from polylogit.schemas.replies import Evaluation
from polylogit.tables.roles.identity import identity_of
from polylogit.tables.roles.label_search import label_column
from polylogit.tables.roles.labels import (
    GOOD,
    NEITHER,
    UNLABELLED,
    label_map_of,
)
from polylogit.tables.roles.memory import known_labels
from polylogit.tables.table import Table
from polylogit.tables.tally import rows_text
from polylogit.tables.training.left_out import LeftOut
from polylogit.tables.training.part_ids import ids_of
from polylogit.tables.training.per_row import groups_of, weights_of
from polylogit.tables.training.training_data import given_labels


@np.errstate(all="ignore")
def evaluate(model: LoadedModel, table: Table, labels: Any, options: LabelOptions) -> Evaluation:
    stored = model.stored
    given = given_labels(table, labels)
    column = given or label_column(table, options, stored.label, stored.features)
    if given is None and not table.named and len(table.names) == len(stored.features):
        raise InvalidInput(
            f"Each row needs {len(stored.features)} scores and a label, but has one value fewer."
        )
    known = known_labels(stored, column, options, training=False)
    verdicts = label_map_of(column, options, in_table=given is None, known=known).read(column)
    weights = weights_of(table, options.sample_weight, verdicts >= 0)
    weights = np.ones(table.rows) if weights is None else weights
    scores = model.scores_in(table if given else _without(table, column.name, stored.features))
    good, categories = verdicts == GOOD, list(model.predictor.rules.levels)
    lots = options.group if options.group is not None else identity_of(table, stored).tags.get("lot")
    block = Block(
        scores, good * 2.0 - 1, weights, groups_of(table, lots), ids_of(table, options, stored, good)
    )
    untested = _untested(table, scores, stored.features)
    used = (verdicts >= 0) & (weights > 0) & ~untested
    if not used.any():
        raise InvalidInput("No row has both a label and a weight above 0, and results to judge.")

    used[used] = _last_with_results(block.take(used), categories)
    block = in_units(block.take(used), categories, lots_given=options.group is not None)
    block = block._replace(weights=block.weights / block.weights.mean())
    judged = with_latest(judge(model.predictor, block), block)
    classes = figures.classes_of(judged, block)
    validation = figures.validation_of("the given parts", judged, block, classes, stored.policy)
    left_out = LeftOut(
        unlabelled=int((verdicts == UNLABELLED).sum()), neither=int((verdicts == NEITHER).sum())
    )
    warnings = [
        *table.warnings,
        *left_out.warnings(),
        *figures.rate_warnings(validation, classes, stored.policy),
    ]
    if untested.any():
        warnings.append(f"Left out {rows_text(int(untested.sum()))} for which the tester logged no result.")
    if len(unscored := np.flatnonzero(used)[np.isnan(judged.probability)]):
        warnings.append(
            f"Log-loss, accuracy and AUC leave out {rows_text(len(unscored))} with a gap or an unreadable "
            f"score, first row {table.line(int(unscored[0])):,}; the rates include them."
        )
    if figures.unplanned_reviews(classes, stored.policy) > figures.MANY_REVIEWS:
        share = validation.review_rate or 0
        answers = model.predictor.decide(block.scores)
        warnings.append(
            figures.review_warning(share, Counter(model.reasons[answers.reason[answers.decision == REVIEW]]))
        )
    return Evaluation(**dict(validation), model=model.id, warnings=warnings)


def _last_with_results(block: Block, categories: list[int]) -> Mask:
    """One row for each part. A row with only gaps counts as the earliest."""
    if block.ids is None:
        return last_tests(block)
    order = np.argsort(~np.isnan(np.delete(block.scores, categories, 0)).all(0), kind="stable")
    return last_tests(block.take(order))[np.argsort(order)]


def _untested(table: Table, scores: Matrix, features: list[str]) -> Mask:
    """The parts of a datalog that have no result at all."""
    tests = [feature for feature, name in enumerate(features) if name in table.declared.tests]
    untested: Mask = np.logical_and.reduce(np.isnan(scores[tests])) & bool(tests)
    return untested


def _without(table: Table, label: str, features: list[str]) -> Table:
    """In a file without a header, the columns beside the label are the features, in their order."""
    if table.named or len(table.names) != len(features) + 1:
        return table
    places = [place for place, name in enumerate(table.names) if name != label]
    return Table(
        features, table.rows, lambda at: table.column_at(places[at]), mixed=True, declared=table.declared
    )
