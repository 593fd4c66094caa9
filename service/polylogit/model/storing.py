"""Between the stored file and the arrays of a predictor."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from polylogit.core.arrays import Vector
from polylogit.core.envelope import Ellipsoid, Envelope
from polylogit.core.frame import Frame
from polylogit.core.polynomial import Polynomial
from polylogit.core.predictor import Predictor
from polylogit.core.quality import HeldOut
from polylogit.core.scaling import Scaling
from polylogit.core.terms import TermMap
from polylogit.model.vocabulary import Vocabulary
from polylogit.schemas.stored import StoredHeldOut, StoredModel


def predictor_of(stored: StoredModel) -> Predictor:
    vocabulary, kept = Vocabulary(stored.features, stored.categories), stored.envelope
    levels = {
        feature: np.arange(float(len(stored.categories[name])))
        for feature, name in enumerate(stored.features)
        if name in stored.categories
    }
    scaling = Scaling(np.array(stored.centre), np.array(stored.scale), levels)
    monomials = [vocabulary.monomial(term) for term in stored.terms]
    coefficients = np.array([stored.intercept, *stored.weights])
    envelope = Envelope(
        np.array([kept.low, kept.good_low]),
        np.array([kept.high, kept.good_high]),
        Ellipsoid(np.array(kept.centre), np.array(kept.whitening).reshape(-1, len(kept.centre))),
        kept.farthest,
        np.array(kept.medians),
    )
    polynomial = Polynomial(scaling, TermMap(monomials, scaling.width), coefficients)
    return Predictor(polynomial, vocabulary.rules(stored.policy, envelope, levels))


def frame_fields(frame: Frame) -> dict[str, Any]:
    envelope = frame.envelope
    (low, good_low), (high, good_high) = envelope.low.tolist(), envelope.high.tolist()
    return {
        "centre": frame.scaling.centre.tolist(),
        "scale": frame.scaling.scale.tolist(),
        "envelope": {
            "low": low,
            "high": high,
            "good_low": good_low,
            "good_high": good_high,
            "medians": renumbered(envelope.medians, frame.scaling.levels).tolist(),
            "centre": envelope.ellipsoid.centre.tolist(),
            "whitening": envelope.ellipsoid.whitening.tolist(),
            "farthest": envelope.farthest,
        },
    }


def renumbered(scores: Any, levels: Mapping[int, Vector]) -> Any:
    """Number each category's levels afresh, since a level whose rows were all left out is not stored."""
    scores = scores.copy()
    for feature, known in levels.items():
        scores[feature] = np.where(np.isnan(scores[feature]), np.nan, np.searchsorted(known, scores[feature]))
    return scores


def stored_held_out(held: HeldOut) -> StoredHeldOut:
    lists = {name: getattr(held, name).tolist() for name in ("probability", "outcome", "weight")}
    return StoredHeldOut(**lists, effective=held.effective)


def held_out_of(stored: StoredHeldOut) -> HeldOut:
    outcome = np.array(stored.outcome, np.intp)
    return HeldOut(np.array(stored.probability), outcome, np.array(stored.weight), stored.effective)
