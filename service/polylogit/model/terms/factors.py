"""Between the factors of piecewise terms and their names on the card."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from polylogit.core.features.piecewise import Factor, PiecewiseScaling
from polylogit.core.features.scaling import Scaling
from polylogit.core.features.terms import Monomial
from polylogit.core.features.transforms import Transform
from polylogit.errors import InvalidInput
from polylogit.schemas.card import Description, StoredFactor
from polylogit.tables.encode import Levels


def piecewise_fields(
    scaling: PiecewiseScaling, terms: Sequence[Monomial], features: Sequence[str], levels: Levels
) -> dict[str, Any]:
    """The card's `terms`, `factors` and `transforms`. A score by itself keeps its feature's name."""
    names, factors = ["1"], {}
    for factor in scaling.factors:
        name = features[factor.feature]
        if factor.knots or factor.level is not None:
            stored = _stored_factor(factor, name, levels)
            name = _name_of(stored)
            if name in features or name in factors:
                raise InvalidInput(f'"{name}" names both a column and a factor of a term; rename the column.')
            factors[name] = stored
        names.append(name)
    return {
        "terms": [{names[variable]: term.count(variable) for variable in term} for term in terms],
        "factors": factors,
        "transforms": {
            features[feature]: {"knots": transform.knots.tolist(), "values": transform.values.tolist()}
            for feature, transform in scaling.transforms.items()
        },
    }


def _stored_factor(factor: Factor, name: str, levels: Levels) -> StoredFactor:
    if factor.level is not None:
        level = levels[name][int(factor.level)]
        return StoredFactor(feature=name, kind="is_not" if factor.knots else "is", level=level)
    if factor.knots == 2:
        return StoredFactor(feature=name, kind="ramp", knots=[factor.start, factor.end])
    return StoredFactor(feature=name, kind="above" if factor.end > 0 else "below", knots=[factor.start])


def _name_of(factor: StoredFactor) -> str:
    if factor.level is not None:
        return f"{factor.feature}{'=' if factor.kind == 'is' else '!='}{factor.level}"
    return f"{factor.kind}({', '.join([factor.feature, *map(str, factor.knots)])})"


def piecewise_map(card: Description, plain: Scaling) -> tuple[PiecewiseScaling, list[Monomial]]:
    """The scaling of a piecewise model, and its terms by the numbers of their factors."""
    place = {name: feature for feature, name in enumerate(card.features)}
    names = dict.fromkeys(name for term in card.terms for name in term)
    factors = [
        _factor(card.factors[name], place, card) if name in card.factors else Factor(place[name])
        for name in names
    ]
    numbers = {name: number for number, name in enumerate(names, 1)}
    terms = [
        tuple(sorted(numbers[name] for name, power in term.items() for _ in range(power)))
        for term in card.terms
    ]
    transforms = {
        place[name]: Transform(np.array(transform.knots), np.array(transform.values))
        for name, transform in card.transforms.items()
    }
    return PiecewiseScaling(plain.centre, plain.scale, plain.levels, transforms, factors), terms


def _factor(stored: StoredFactor, place: Mapping[str, int], card: Description) -> Factor:
    feature = place[stored.feature]
    if stored.level is not None:
        level = float(card.categories[stored.feature].index(stored.level))
        return Factor(feature, level=level) if stored.kind == "is" else Factor(feature, 1.0, 0.0, level)
    end = {"above": math.inf, "below": -math.inf, "ramp": stored.knots[-1]}[stored.kind]
    return Factor(feature, stored.knots[0], end)
