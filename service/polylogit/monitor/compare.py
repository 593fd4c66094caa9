"""Two versions on the parts of a file."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from polylogit.core.arrays import Indices
from polylogit.model.evaluation import evaluate
from polylogit.model.loaded import Batch, LoadedModel
from polylogit.monitor.flips import BAD, GOOD, UNKNOWN, Flips
from polylogit.schemas.monitoring.comparison import Comparison
from polylogit.schemas.options import LabelOptions
from polylogit.store.store import Store
from polylogit.tables.roles import labels as label_values
from polylogit.tables.roles.identity import identity_of
from polylogit.tables.roles.label_search import label_column
from polylogit.tables.roles.memory import known_labels
from polylogit.tables.source import table_from
from polylogit.tables.table import Column, Table
from polylogit.tables.training.training_data import given_labels


def versions(store: Store, model_id: str, other: str | None) -> tuple[LoadedModel, LoadedModel]:
    """The version before, which unless named is the live one, and the version after."""
    after = store.get(model_id)
    return store.get(other or after.stored.name or ""), after


def columns_of(models: Sequence[LoadedModel]) -> list[str]:
    return list(dict.fromkeys(name for model in models for name in model.columns))


def compare_on(
    store: Store, models: Sequence[LoadedModel], scores: Any, labels: Any, options: LabelOptions
) -> Comparison:
    """Both versions are judged by the verdicts as the one before reads them."""
    table = table_from(scores, options, columns_of(models), store.settings)
    given, stored = given_labels(table, labels), models[0].stored
    usual = next((m.stored.label for m in models if m.stored.label and m.stored.label in table), None)
    outcomes, rates, warnings = np.full(table.rows, UNKNOWN), None, list(table.warnings)
    if given or usual or options.label or options.accept_label or options.reject_label:
        column = given or label_column(table, options, usual, stored.features)
        outcomes = _outcomes(models[0], column, options, in_table=given is None)
    if (outcomes == UNKNOWN).all():
        warnings.append('These parts have no verdicts, so there are no rates; name their column as "label".')
    else:
        verdicts = np.array([False, True, None])[outcomes].tolist()
        plain = options.model_copy(update={"label": None, "accept_label": [True], "reject_label": [False]})
        results = [evaluate(model, table, verdicts, plain) for model in models]
        rates = [(result.escape_rate, result.overkill_rate) for result in results]
    flips = Flips(models)
    answers = [model.answers_for(Batch(model.scores_in(table), table=table)) for model in models]
    flips.add(answers, outcomes, _tags(table, models[0], options))
    return flips.comparison(rates, warnings)


def _outcomes(model: LoadedModel, column: Column, options: LabelOptions, in_table: bool) -> Indices:
    known = known_labels(model.stored, column, options, training=False)
    verdicts = label_values.label_map_of(column, options, in_table=in_table, known=known).read(column)
    return np.where(verdicts < 0, UNKNOWN, np.where(verdicts == label_values.GOOD, GOOD, BAD))


def _tags(table: Table, model: LoadedModel, options: LabelOptions) -> Any:
    texts = cache(identity_of(table, model.stored, options.id).texts)

    def of_row(row: int) -> dict[str, Any]:
        found = {tag: cells[row] for tag in ("id", "lot", "site") if (cells := texts(tag))}
        return found | {"row": table.line(row)}

    return of_row
