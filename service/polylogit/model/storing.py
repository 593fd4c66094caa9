"""Between the stored file and the arrays of a predictor."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from polylogit.core.arrays import Vector
from polylogit.core.decision.predictor import Predictor
from polylogit.core.features.polynomial import Polynomial
from polylogit.core.features.scaling import Scaling
from polylogit.core.features.terms import TermMap
from polylogit.core.preprocessing.preprocessor import Preprocessor
from polylogit.core.selection.held_out import HeldOut
from polylogit.model.stored_envelope import envelope_fields, envelope_of
from polylogit.model.terms.factors import piecewise_map
from polylogit.model.vocabulary import Vocabulary
from polylogit.schemas.stored import StoredHeldOut, StoredModel


def predictor_of(stored: StoredModel) -> Predictor:
    trained = {
        name: [level for level in levels if level not in stored.retired_levels.get(name, ())]
        for name, levels in stored.categories.items()
    }
    vocabulary = Vocabulary(stored.features, trained)
    levels = {
        feature: _numbers(stored.categories[name], set(trained[name]))
        for feature, name in enumerate(stored.features)
        if name in trained
    }
    scaling = Scaling(np.array(stored.centre), np.array(stored.scale), levels)
    if stored.basis == "piecewise":
        scaling, monomials = piecewise_map(stored, scaling)
    else:
        monomials = [vocabulary.monomial(term) for term in stored.terms]
    coefficients = np.array([stored.intercept, *stored.weights])
    polynomial = Polynomial(scaling, TermMap(monomials, scaling.width), coefficients)
    envelope = envelope_of(stored.envelope, [name in stored.optional for name in stored.features])
    return Predictor(polynomial, vocabulary.rules(stored.policy, envelope, levels))


def _numbers(levels: list[str], wanted: set[str]) -> Vector:
    return np.array([number for number, level in enumerate(levels) if level in wanted], np.float64)


def preprocessor_fields(
    preprocessor: Preprocessor, polynomial: Polynomial, levels: Mapping[int, Vector]
) -> dict[str, Any]:
    envelope = preprocessor.envelope_for(polynomial)
    medians = renumbered(envelope.medians, levels)
    scaling = {"centre": preprocessor.scaling.centre.tolist(), "scale": preprocessor.scaling.scale.tolist()}
    return scaling | {"envelope": envelope_fields(replace(envelope, medians=medians))}


def renumbered(scores: Any, levels: Mapping[int, Vector]) -> Any:
    """Number each category's levels afresh, since a new level whose rows were all left out is not stored."""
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
