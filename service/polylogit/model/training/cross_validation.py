"""Validation: five refits, each judged on the parts that it did not see."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from polylogit.core.arrays import Indices, Mask
from polylogit.core.dataset import Block
from polylogit.core.decision.policy import ACCEPT, REVIEW
from polylogit.core.decision.predictor import Predictor, reason_names
from polylogit.core.selection import metrics
from polylogit.core.selection.drift import with_latest
from polylogit.core.selection.folds import FEWEST_OF_A_CLASS, enough_lots, folds_of, in_units, last_tests
from polylogit.core.selection.held_out import UNCHECKED, Judged, decisions_of, judge
from polylogit.core.solvers.newton import Progress
from polylogit.core.threads import cores, side_by_side
from polylogit.model.training.limits import inside_limits
from polylogit.model.training.refitting import Refit
from polylogit.model.vocabulary import Vocabulary
from polylogit.schemas.policy import Policy
from polylogit.tables.training.training_data import TrainingData

MOST_ROWS = 100_000
MOST_CELLS = 10_000_000
# With fewer scores than this, a refit is mostly Python, and threads would only wait for each other.
THREADED_CELLS = 20_000


class CannotValidate(Exception):
    """These parts cannot be split; the message says why."""


@dataclass(frozen=True)
class Validated:
    """`judged` is the `sample`, each part by its fold's predictor: no limits, `out_of_range` at review.

    The sample has each part once, and a weight of 1 is one part. `causes` has the reason of any check that
    fires on it. `evidence` is the log-likelihood gained over predicting the yield, inside the hard limits.
    """

    method: str
    lots: Literal["whole", "mixed"] | None
    sample: Block
    judged: Judged
    causes: NDArray[np.object_]
    evidence: float


def validate(
    data: TrainingData,
    refit: Refit,
    vocabulary: Vocabulary,
    progress: Progress,
    policy: Policy,
    meanwhile: Callable[[], object],
) -> Validated:
    """`meanwhile` runs beside the first refits. With the full fit, the five then fill two cores evenly."""
    counts, inside = data.parts.counts, inside_limits(data, policy)
    if min(counts.good, FEWEST_OF_A_CLASS if inside.suffice else counts.bad) < FEWEST_OF_A_CLASS:
        raise CannotValidate(
            f"it needs {FEWEST_OF_A_CLASS} good and {FEWEST_OF_A_CLASS} bad parts, "
            f"and there are {counts.good:,} and {counts.bad:,}"
        )
    drawn = data.parts.sample(min(MOST_ROWS, MOST_CELLS // len(data.plan.features)))
    categories = [feature for feature, name in enumerate(data.plan.features) if name in data.plan.levels]
    lots_given = data.plan.group is not None
    sample = in_units(drawn, categories, lots_given)
    folds = folds_of(sample, both_classes=not inside.suffice)
    if not folds:
        raise CannotValidate("it needs good and bad parts in more than one group")

    judged = Judged(np.empty(sample.rows), np.empty(sample.rows, np.intp))
    causes = np.empty(sample.rows, object)
    unlimited = Policy(missing="impute" if data.left_out.filled else "review")

    @np.errstate(all="ignore")
    def hold_out(fold: Mask) -> None:
        polynomial, preprocessor, features = refit(sample.take(~fold))
        envelope = preprocessor.envelope_for(polynomial)
        names, held = vocabulary.narrowed(features), sample.take(fold)
        predictor = Predictor(polynomial, names.rules(unlimited, envelope, preprocessor.scaling.levels))
        held = held._replace(scores=held.scores[features])
        judged.probability[fold], judged.outcome[fold] = judge(predictor, held)
        causes[fold] = _causes(predictor, held, judged.outcome[fold], names.features)

    cells = sample.scores.size  # Large refits take much memory, so fewer run at once.
    at_once = 1 if cells < THREADED_CELLS else min(cores(), max(2, 2 * MOST_CELLS // cells))
    side_by_side(meanwhile, hold_out, folds, at_once, progress)

    last = last_tests(sample, data.parts)
    parts = sample.take(last)
    parts = parts._replace(weights=parts.weights / (counts.weight / counts.rows))
    judged = Judged(judged.probability[last], judged.outcome[last])
    lots = _lots(drawn, lots_given)
    method = f"{len(folds)}-fold cross-validation"
    if lots:
        method += ", lots mixed" if lots == "mixed" else " by group" if lots_given else " by lot"
    if sample.rows < counts.rows:
        method += f" on a sample of {sample.rows:,} rows"
    evidence = _evidence(judged, parts, inside.keep(parts))
    return Validated(method, lots, parts, with_latest(judged, parts), causes[last], evidence)


def _lots(sample: Block, given: bool) -> Literal["whole", "mixed"] | None:
    if sample.groups is None or (sample.groups == sample.groups[0]).all():
        return None
    return "whole" if given or enough_lots(sample) else "mixed"


def _causes(predictor: Predictor, block: Block, outcome: Indices, features: Sequence[str]) -> NDArray[Any]:
    causes, checked = np.empty(block.rows, object), outcome != UNCHECKED
    if checked.any():
        finding = predictor.screen(block.take(checked).scores)[2]
        causes[checked] = np.array(reason_names(features), object)[predictor.settle(finding, ACCEPT)[1]]
    return causes


def _evidence(judged: Judged, block: Block, inside: Mask) -> float:
    """Where the checks stop parts that are mostly bad, such as opens, their yield stands in for the model."""
    good, probability = block.signs > 0, judged.probability.copy()
    stopped = inside & (decisions_of(judged, np.inf, np.inf) == REVIEW)
    if np.count_nonzero(stopped) >= FEWEST_OF_A_CLASS and good[stopped].mean() < good.mean() / 2:
        probability[stopped] = (np.count_nonzero(good[stopped]) + 0.5) / (np.count_nonzero(stopped) + 1)
    losses = metrics.log_losses(probability[inside], good[inside])
    return metrics.evidence(losses, block.take(inside)) if inside.any() else 0.0
