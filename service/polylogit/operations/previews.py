"""What a version does, or would do. Nothing here writes."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from polylogit.core.decision.policy import DECISIONS
from polylogit.core.loss import sigmoid
from polylogit.errors import DamagedModel
from polylogit.model.plot.slice import curves_of
from polylogit.model.revision import revised
from polylogit.operations.differences import differences
from polylogit.schemas.base import Schema
from polylogit.schemas.policy import Policy, PolicyChange
from polylogit.schemas.stored import StoredModel
from polylogit.schemas.validation import Validation
from polylogit.store.history import waiting_policy
from polylogit.store.ids import parse_id
from polylogit.store.store import Store

DEFAULT_CURVES = 6


class Changes(Schema):
    """How a version differs from the live one. `gated` are the changes that need `force`."""

    live: str | None
    changes: list[str]
    gated: list[str]


class PolicyPreview(Changes):
    """What a policy change would store, starting from the version `base`."""

    base: str | None
    policy: Policy
    validation: Validation | None
    warnings: list[str]


class Curve(Schema):
    """The answers along one feature, the others at their medians. A category's `scores` are its levels."""

    feature: str
    unit: str | None
    scores: list[float] | list[str]
    probability: list[float]
    decision: list[str]


class Curves(Schema):
    model: str | None
    curves: list[Curve]


class Range(Schema):
    """A feature's median and its range in training; for a category, its commonest level."""

    typical: float | str
    low: float | None = None
    high: float | None = None


class Ranges(Schema):
    ranges: dict[str, Range]


def ranges(stored: StoredModel) -> Ranges:
    envelope, found = stored.envelope, {}
    for name, median, low, high in zip(
        stored.features, envelope.medians, envelope.all.low, envelope.all.high, strict=True
    ):
        levels = stored.categories.get(name)
        found[name] = (
            Range(typical=levels[int(median)]) if levels else Range(typical=median, low=low, high=high)
        )
    return Ranges(ranges=found)


def policy_base(store: Store, model_id: str) -> str:
    """The version that a policy change starts from. On a bare name, changes that wait add up."""
    name, version, alias = parse_id(model_id)
    waiting = waiting_policy(store.folder(name)) if version is None and alias is None else None
    return f"{name}:{waiting}" if waiting else model_id


def changes(store: Store, stored: StoredModel) -> Changes:
    with suppress(DamagedModel):
        live = store.get(stored.name or "")
        found = differences(live.stored, stored)
        gated = [difference.text for difference in found if difference.gated]
        return Changes(live=live.id, changes=[difference.text for difference in found], gated=gated)
    return Changes(
        live=None, changes=["It cannot be compared with the live version, which is damaged."], gated=[]
    )


def policy_preview(store: Store, model_id: str, change: PolicyChange) -> PolicyPreview:
    model = store.with_parts(policy_base(store, model_id))
    stored = revised(model.stored, model.stored.policy.changed(change), model.kept)
    return PolicyPreview(
        **dict(changes(store, stored)),
        base=model.id,
        policy=stored.policy,
        validation=stored.validation,
        warnings=stored.warnings,
    )


@np.errstate(all="ignore")
def curves(store: Store, model_id: str, features: Sequence[str]) -> Curves:
    model, found = store.with_parts(model_id), []
    for along in curves_of(model, features, DEFAULT_CURVES):
        (axis,) = along.axes
        scores, steps = np.unique(axis.scores, return_index=True)
        curve = Curve(
            feature=axis.name,
            unit=model.stored.units.get(axis.name),
            scores=[axis.levels[int(level)] for level in scores] if axis.levels else scores.tolist(),
            probability=np.nan_to_num(sigmoid(along.log_odds[0, steps])).tolist(),
            decision=[DECISIONS[int(decision)] for decision in along.decision[0, steps]],
        )
        found.append(curve)
    return Curves(model=model.id, curves=found)
