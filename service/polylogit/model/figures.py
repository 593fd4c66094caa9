"""Held-out results as the card shows them, and what to warn of."""

from collections import Counter
from typing import Any

import numpy as np

from polylogit.core.arrays import Vector
from polylogit.core.dataset import Block
from polylogit.core.decision.policy import ACCEPT, DECISIONS, REJECT, REVIEW
from polylogit.core.selection import metrics
from polylogit.core.selection.drift import clearly_worse
from polylogit.core.selection.held_out import HeldOut, Judged, held_out
from polylogit.core.selection.metrics import Doubt
from polylogit.schemas.policy import Policy
from polylogit.schemas.validation import (
    CalibrationBin,
    Caught,
    Counts,
    Decisions,
    Latest,
    Rate,
    TradeOffPoint,
    Validation,
)
from polylogit.tables.table import listing

# Finer towards 1, where the thresholds of a high-yield line lie.
EDGES = (0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 1.0)
THRESHOLDS = np.array(
    [0.01, 0.02, *np.arange(5, 90, 5) / 100, *np.arange(90, 100) / 100, 0.995, 0.998, 0.999]
)
NO_DOUBT = Doubt()
MANY_ESCAPES = 0.5
MANY_REVIEWS = 0.05
FEW_BAD_PARTS = 30  # with fewer, even no escapes at all leaves an upper bound above 11%
RATES = ("escape_rate", "overkill_rate", "review_rate", "counts", "dppm", "caught", "latest")

Classes = tuple[HeldOut, HeldOut]


def classes_of(judged: Judged, block: Block) -> Classes:
    """The bad parts, then the good."""
    return held_out(judged, block, block.signs < 0), held_out(judged, block, block.signs > 0)


def validation_of(
    method: str, judged: Judged, block: Block, classes: Classes, policy: Policy, doubt: Doubt = NO_DOUBT
) -> Validation:
    scored = ~np.isnan(judged.probability)
    probability, good, weights = judged.probability[scored], block.signs[scored] > 0, block.weights[scored]

    def mean(values: Any) -> float | None:
        return float(values @ weights / weights.sum()) if len(weights) else None

    bins = metrics.calibration(probability, good, weights, EDGES)
    lot_effect = metrics.design_effect(block.signs, block.weights, block.groups)
    return Validation.check(
        {
            "method": method,
            "rows": block.rows,
            "log_loss": mean(metrics.log_losses(probability, good)),
            "baseline_log_loss": metrics.baseline_log_loss(block),
            "accuracy": mean((probability >= 0.5) == good),
            "auc": metrics.auc(probability, good, weights),
            "calibration": [dict(zip(CalibrationBin.model_fields, values, strict=True)) for values in bins],
            "lot_effect": lot_effect,
            **rates(classes, policy, doubt, lot_effect),
        }
    )


def rates(classes: Classes, policy: Policy, doubt: Doubt, lot_effect: float) -> dict[str, Any]:
    """The fields of a validation that depend on the policy. A weight of 1 is one part."""
    thresholds = policy.threshold, policy.reject_below
    bad, good = (held.shares(*thresholds) for held in classes)
    _, limits, checks, model = _whole(np.append(bad[ACCEPT], classes[0].caught(*thresholds)))
    escapes, overkill = _error_rates(classes, policy, doubt)
    return {
        "escape_rate": escapes,
        "overkill_rate": overkill,
        "review_rate": review_share(classes, *thresholds),
        "trade_off": _trade_off(*classes),
        "counts": Counts(good=_decisions(good), bad=_decisions(bad)),
        "dppm": _dppm(classes, policy, doubt, lot_effect),
        "caught": Caught(limits=limits, checks=checks, model=model),
        "latest": _latest(classes, policy, doubt),
    }


def _whole(weights: Vector) -> list[int]:
    """Rounded so that they still add up."""
    return [int(count) for count in np.diff(np.cumsum(weights).round(), prepend=0)]


def _decisions(weights: Vector) -> Decisions:
    return Decisions(**dict(zip(DECISIONS, _whole(weights), strict=True)))


def _share_given(decision: int, held: HeldOut, policy: Policy, doubt: Doubt) -> Rate | None:
    shares = held.shares(policy.threshold, policy.reject_below)
    if not shares.any():
        return None
    low, high = doubt.bounds(shares[decision] / shares.sum(), held.effective)
    return Rate(value=shares[decision] / shares.sum(), low=low, high=high)


def _error_rates(classes: Classes, policy: Policy, doubt: Doubt) -> tuple[Rate | None, Rate | None]:
    return _share_given(ACCEPT, classes[0], policy, doubt), _share_given(REJECT, classes[1], policy, doubt)


def _dppm(classes: Classes, policy: Policy, doubt: Doubt, lot_effect: float) -> Rate | None:
    bad, good = (held.shares(policy.threshold, policy.reject_below) for held in classes)
    witness = classes[0] if classes[0].effective else classes[1]
    accepted = bad[ACCEPT] + good[ACCEPT]
    if not accepted:
        return None
    # Escapes come in clumps where bad parts are alike, and where some lots have more bad parts than others.
    clumping = witness.weight.sum() / witness.effective + (lot_effect - 1) * bad[ACCEPT] / max(bad.sum(), 1)
    share = bad[ACCEPT] / accepted
    low, high = doubt.bounds(share, accepted / clumping)
    return Rate(value=1e6 * share, low=1e6 * low, high=1e6 * high)


def _latest(classes: Classes, policy: Policy, doubt: Doubt) -> Latest | None:
    """The latest parts' rates, if more of them escape, or more good ones are rejected or held up."""
    (early_bad, bad), (early_good, good) = (held.by_time() for held in classes)
    views = (early_bad, bad, ACCEPT), (early_good, good, REJECT), (early_good, good, REVIEW)
    if not any(clearly_worse(*view, policy.threshold, policy.reject_below) for view in views):
        return None
    escapes, overkill = _error_rates((bad, good), policy, doubt)
    return Latest(
        parts=round(bad.weight.sum() + good.weight.sum()),
        escape_rate=escapes,
        overkill_rate=overkill,
        review_rate=review_share((bad, good), policy.threshold, policy.reject_below),
    )


def _trade_off(bad: HeldOut, good: HeldOut) -> list[TradeOffPoint]:
    if not (bad.effective and good.effective):
        return []
    curve = THRESHOLDS, bad.sweep(ACCEPT, THRESHOLDS), good.sweep(REJECT, THRESHOLDS)
    return [
        TradeOffPoint(threshold=threshold, escape_rate=escapes, overkill_rate=overkill)
        for threshold, escapes, overkill in np.transpose(curve).tolist()
    ]


def review_share(classes: Classes, threshold: float, reject_below: float) -> float:
    shares = classes[0].shares(threshold, reject_below) + classes[1].shares(threshold, reject_below)
    return float(shares[REVIEW] / shares.sum()) if shares.any() else 0.0


def unplanned_reviews(classes: Classes, policy: Policy) -> float:
    """The share of parts in review, but for an automatic policy's uncertain ones, which it caps."""
    return review_share(
        classes, policy.reject_below if policy.automatic else policy.threshold, policy.reject_below
    )


def rate_warnings(validation: Validation, classes: Classes, policy: Policy) -> list[str]:
    escapes, warnings = validation.escape_rate, _lot_warnings(validation)
    if escapes is None:
        return [*warnings, "There are no bad parts among these, so the escape rate is unknown."]
    if escapes.value > MANY_ESCAPES:
        how_many = "nearly every bad part" if escapes.value > 0.8 else "most bad parts"
        warnings.append(
            f"At threshold {policy.threshold:.4g} the model accepts {how_many} ({escapes.value:.0%}); "
            "give the policy your costs for an escape and for overkill, or raise the threshold."
        )
    if (bad := classes[0].effective) < FEW_BAD_PARTS - 0.5:
        warnings.append(
            f"There are too few bad parts ({bad:.0f} independent ones) to bound escapes well: "
            f"the rate may be as high as {escapes.high:.0%}."
        )
    return warnings


def _lot_warnings(validation: Validation) -> list[str]:
    warnings = []
    if validation.lots == "mixed":
        warnings.append(
            "Lots were mixed in validation, so a new lot may do worse than the card says. Keeping them whole "
            "takes five lots, three of them with bad parts."
        )
    if latest := validation.latest:
        pairs = {
            "escapes": (latest.escape_rate, validation.escape_rate),
            "overkill": (latest.overkill_rate, validation.overkill_rate),
        }
        told = [
            f"{name} {now.value:.1%} (of all parts {whole.value:.1%})"
            for name, (now, whole) in pairs.items()
            if now and whole
        ]
        told.append(f"review {latest.review_rate:.1%}")
        warnings.append(
            f"The latest {latest.parts:,} parts do clearly worse than the rest: {', '.join(told)}. "
            "If the rows are in time order, the line has drifted: expect these rates, "
            "or retrain on recent lots."
        )
    return warnings


def two_bin_warnings(validation: Validation | None, policy: Policy) -> list[str]:
    if not (policy.automatic and policy.out_of_range == "reject"):
        return []
    escapes = validation and validation.escape_rate
    how_many = f"{escapes.value:.0%} of the bad parts" if escapes else "at a high yield most bad parts"
    return [
        f"With no bin for review, the threshold is {policy.threshold:.4g}, and {how_many} escape; "
        "give the policy your costs for an escape and for overkill, or a threshold."
    ]


def review_warning(share: float, causes: Counter[str]) -> str:
    named = listing([cause for cause, _ in causes.most_common()], 5)
    return f"About {share:.0%} of such parts would go to review, mostly for {named}."
