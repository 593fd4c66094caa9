"""The same weights under another policy."""

import numpy as np

from polylogit.core.arrays import Matrix
from polylogit.core.selection.metrics import doubt_of_refits
from polylogit.model import figures
from polylogit.model.kept_parts import KeptParts
from polylogit.model.storing import held_out_of, predictor_of, stored_held_out
from polylogit.model.thresholds import automatic_threshold, with_threshold
from polylogit.model.vocabulary import Vocabulary
from polylogit.schemas.policy import EVEN_ODDS, Policy
from polylogit.schemas.stored import StoredModel

_THRESHOLDS = {"threshold", "reject_below", "costs", "automatic"}
_UNKNOWN = "The rates under this policy are not known; evaluate the model on labelled parts to measure them."


@np.errstate(all="ignore")
def revised(stored: StoredModel, policy: Policy, kept: Matrix | None) -> StoredModel:
    """Restate the rates: for new thresholds from the stored file, and otherwise from the `kept` parts."""
    policy = Vocabulary(stored.features, stored.categories).settled(policy)
    same_checks = policy.model_dump(exclude=_THRESHOLDS) == stored.policy.model_dump(exclude=_THRESHOLDS)
    classes = fitted = None
    if same_checks and stored.held_out:
        classes = held_out_of(stored.held_out[0]), held_out_of(stored.held_out[1])
    if kept is not None:
        parts, rules = (
            KeptParts.unpacked(kept),
            predictor_of(stored.model_copy(update={"policy": policy})).rules,
        )
        classes, fitted = classes or parts.held_out_classes(rules), parts.fitted_classes(rules)
    if policy.automatic:
        estimates = [estimate for estimate in (classes, fitted) if estimate]
        policy = with_threshold(
            policy, automatic_threshold(estimates) if estimates else _without_parts(stored)
        )

    validation, warnings = stored.validation, []
    if validation and classes:
        rates = figures.rates(
            classes,
            policy,
            doubt_of_refits(bool(stored.factors or stored.transforms), len(stored.features)),
            validation.lot_effect,
        )
        if validation.counts is None and kept is None:  # Format 1 tells neither parts nor limits apart.
            rates |= {"counts": None, "caught": None}
        validation = validation.model_copy(update=rates)
        warnings = figures.rate_warnings(validation, classes, policy) + _review_warnings(
            stored, classes, policy
        )
    elif validation:
        unknown = dict.fromkeys(figures.RATES)
        validation, warnings = validation.model_copy(update=unknown | {"trade_off": []}), [_UNKNOWN]
    changes = {
        "version": None,
        "policy": policy,
        "validation": validation,
        "held_out": classes and tuple(map(stored_held_out, classes)),
        "warnings": stored.notes + warnings + figures.two_bin_warnings(validation, policy),
        "threshold_by_default": stored.threshold_by_default
        and all(getattr(policy, name) == getattr(stored.policy, name) for name in _THRESHOLDS),
    }
    return stored.model_copy(update=changes)


def _without_parts(stored: StoredModel) -> float:
    """The automatic threshold of a version that has no parts to work it out from, such as an imported one."""
    if stored.policy.automatic and stored.policy.threshold > EVEN_ODDS:
        return stored.policy.threshold
    return stored.training.accepted / max(1, stored.training.rows)


def _review_warnings(stored: StoredModel, classes: figures.Classes, policy: Policy) -> list[str]:
    warnings = []
    if figures.unplanned_reviews(classes, policy) > figures.MANY_REVIEWS:
        share = figures.review_share(classes, policy.threshold, policy.reject_below)
        warnings.append(f"About {share:.0%} of parts would go to review under this policy.")
    if policy.missing == "impute" and stored.policy.missing != "impute" and stored.training.left_out:
        warnings.append(
            "Training left out the parts with gaps, so the rates are those of complete parts; "
            "retrain under this policy to include the others."
        )
    return warnings
