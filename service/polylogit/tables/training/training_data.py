"""Past parts with their verdicts, ready to learn from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from polylogit.core.arrays import Matrix
from polylogit.core.dataset import Dataset
from polylogit.errors import InvalidInput
from polylogit.schemas.card import Description
from polylogit.schemas.options import TrainOptions
from polylogit.schemas.policy import Policy
from polylogit.tables.declared import Limit
from polylogit.tables.encode import scores_of
from polylogit.tables.roles.plan import Plan, make_plan
from polylogit.tables.table import Column, Table, plural
from polylogit.tables.training.cleaning import Cleaned, Cleaner
from polylogit.tables.training.left_out import LeftOut
from polylogit.tables.training.limits import with_file_limits
from polylogit.tables.training.per_row import column_for

NO_PARTS = "There are no parts; give at least one row of scores."


@dataclass(frozen=True)
class TrainingData:
    """`policy` is the one that was given, with the file's limits."""

    plan: Plan
    parts: Dataset
    left_out: LeftOut
    warnings: tuple[str, ...]
    policy: Policy
    file_limits: dict[str, Limit]
    limits_not_taken: dict[str, str]

    def described(self, features: Sequence[str]) -> dict[str, Any]:
        """Fields for the card of a model that keeps these features."""
        return {
            "optional": [name for name in self.plan.optional if name in features],
            "id_column": self.plan.tags.get("id"),
            "file_limits": self.file_limits,
            "limits_not_taken": self.limits_not_taken,
        }


def finished(
    cleaner: Cleaner,
    cleaned: Cleaned,
    parts: Dataset,
    warnings: Sequence[str],
    options: TrainOptions,
    policy: Policy,
    previous: Description | None,
) -> TrainingData:
    """Once every row is counted, settle the limits, and ask about the gaps if they cost too much."""
    plan = cleaner.plan
    if question := cleaned.left_out.question(cleaned.counts, impute=policy.missing == "impute"):
        raise InvalidInput.asking(question)
    limits = cleaner.limits.in_force(cleaned.breaks)
    policy, file_limits = with_file_limits(policy, limits.found, plan.features, options, previous)
    limits = limits.beside(policy)
    told = (*warnings, *plan.warnings, *limits.warnings())
    return TrainingData(plan, parts, cleaned.left_out, told, policy, file_limits, limits.not_taken)


def planned_scores(table: Table, plan: Plan) -> Matrix:
    return scores_of(
        table, [table.place(name) for name in plan.features], plan.features, plan.levels, plan.units
    )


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
    scores, labels = planned_scores(table, plan), given or table.column(plan.label or "")
    cleaner = Cleaner.of(plan, table, scores, labels, options, policy)
    cleaned = cleaner.clean(table, scores, labels)
    parts = Dataset(cleaned.blocks, cleaned.counts)
    return finished(cleaner, cleaned, parts, table.warnings, options, policy, previous)
