"""A new model under its policy: the automatic threshold, the held-out rates, and what to warn of."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from polylogit.core.decision.policy import REVIEW, Rules
from polylogit.core.loss import sigmoid
from polylogit.core.selection.folds import last_tests
from polylogit.core.selection.held_out import decisions_of, rejudged
from polylogit.core.selection.metrics import doubt_of_refits
from polylogit.model import figures
from polylogit.model.kept_parts import KeptParts
from polylogit.model.thresholds import automatic_threshold, with_threshold
from polylogit.model.training.cross_validation import Validated
from polylogit.model.training.steps import Learnt
from polylogit.schemas.policy import Policy
from polylogit.schemas.validation import Validation
from polylogit.tables.training.training_data import TrainingData


@dataclass(frozen=True)
class Rated:
    policy: Policy
    kept: KeptParts
    classes: figures.Classes | None
    validation: Validation | None
    warnings: list[str]


def rate(data: TrainingData, learnt: Learnt) -> Rated:
    policy, preprocessor, validated = learnt.policy, learnt.preprocessor, learnt.validated
    block = validated.sample if validated else learnt.sample.take(last_tests(learnt.sample, data.parts))
    polynomial = learnt.polynomial
    stretches = (some.scores for some in block.split(polynomial.terms.rows_at_once))
    log_odds = np.concatenate([polynomial.log_odds(preprocessor.prepared(some)) for some in stretches])
    kept = KeptParts(block, sigmoid(log_odds), validated.judged if validated else None)

    rules = learnt.vocabulary.rules(policy, preprocessor.envelope, preprocessor.scaling.levels)
    classes = kept.held_out_classes(rules)
    if policy.automatic:
        estimates = [estimate for estimate in (classes, kept.fitted_classes(rules)) if estimate]
        policy = with_threshold(policy, automatic_threshold(estimates))

    validation, warnings = None, []
    if validated and classes:
        validation = figures.validation_of(
            validated.method,
            validated.judged,
            block,
            classes,
            policy,
            doubt_of_refits(polynomial.scaling.bends, len(block.scores)),
        )
        validation = validation.model_copy(update={"lots": validated.lots})
        warnings = figures.rate_warnings(validation, classes, policy)
        warnings += _review_warnings(data, validated, rules, classes, policy)
    return Rated(policy, kept, classes, validation, warnings + figures.two_bin_warnings(validation, policy))


def _review_warnings(
    data: TrainingData, validated: Validated, rules: Rules, classes: figures.Classes, policy: Policy
) -> list[str]:
    """The rows that training left out for their scores would go to review too."""
    rows = data.parts.counts.rows
    unusable = data.left_out.unusable if policy.missing != "reject" else 0

    def of_all(share: float) -> float:
        return (share * rows + unusable) / (rows + unusable)

    if of_all(figures.unplanned_reviews(classes, policy)) <= figures.MANY_REVIEWS:
        return []
    faults = data.left_out.faults_by_feature if unusable else {}
    causes = Counter({f'unusable scores in "{name}"': count for name, count in faults.items()})
    judged = rejudged(validated.judged, validated.sample, rules)
    reviewed = decisions_of(judged, policy.threshold, policy.reject_below) == REVIEW
    causes.update(cause or "uncertain" for cause in validated.causes[reviewed])
    share = figures.review_share(classes, policy.threshold, policy.reject_below)
    return [figures.review_warning(of_all(share), causes)]
