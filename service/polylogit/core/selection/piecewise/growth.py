"""The sparse model: a few piecewise terms, grown greedily inside the penalised fit.

Sources: Friedman (1991), MARS; Kooperberg, Bose and Stone (1997), its logistic form; Jupp (1978), free knots.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from polylogit.core.arrays import Vector
from polylogit.core.features.piecewise import Factor
from polylogit.core.selection.piecewise.forward import forward
from polylogit.core.selection.piecewise.rough_fit import (
    Point,
    RoughFit,
    extended,
    factored,
    fitted,
    retuned,
    without,
)
from polylogit.core.selection.piecewise.sample import Sample, Term, expand, variables_of

MOST_ROUNDS = 12
FIRST_PENALTY = 0.3  # a prior deviation of about 2 for a coefficient, until there are some to tune on
KNOT_DAMPING = 4.0  # a prior deviation of 1/2 for a knot's move
NARROWEST = 0.02  # ramp, in deviations


def grow(sample: Sample, flat: RoughFit) -> tuple[Sample, RoughFit]:
    """Add terms, move knots and drop terms, for as long as the cost falls by more than the terms' prices.

    The sample comes back with its design effect measured.
    """
    fit, random = flat, np.random.default_rng(0)

    def priced(fit: RoughFit) -> float:
        return fit.point.cost + sum(map(sample.price, fit.terms))

    for _ in range(MOST_ROUNDS):
        penalty = fit.point.design.penalties[-1] or FIRST_PENALTY
        grown = extended(sample, fit, forward(sample, fit.point, penalty, random), 0, penalty)
        grown = _move_knots(sample, grown)
        sample = sample.with_design_effect(grown.point.residuals)
        grown = _backward(sample, grown)
        gain = priced(fit) - priced(grown)
        if gain > 0:
            fit = retuned(sample, grown)
        if gain < sample.price(()) / 2:
            break
    # A greedy search can settle on knots where a few monomials of the same variables do as well.
    for curved in (False, True):
        plain = extended(sample, flat, _monomials_like(sample, fit.terms, curved), 0, penalty)
        if plain.point.cost < priced(fit):
            fit = min(fit, _backward(sample, retuned(sample, plain)), key=priced)
    return sample, fit


def _monomials_like(sample: Sample, terms: list[Term], curved: bool) -> list[Term]:
    """The variables of these terms; if `curved`, also their squares, and the products that the terms have."""
    scores = [Factor(variable) for variable in variables_of(terms)]
    monomials: list[Term] = [(score,) for score in scores]
    if curved:
        monomials += [(score, score) for score in scores if not sample.binary[score.feature]]
        monomials += [tuple(map(Factor, variables_of([term]))) for term in terms[1:]]
    return list(dict.fromkeys(monomials))


def _move_knots(sample: Sample, fit: RoughFit) -> RoughFit:
    """One damped Gauss-Newton step in all the knots and coefficients. A shared factor stays shared."""
    point, size = fit.point, len(fit.terms)
    values = {factor: factor.values(sample.variables) for term in fit.terms for factor in term}
    movable = [factor for factor in values if factor.knots and not sample.binary[factor.feature]]
    if not movable:
        return fit
    multipliers: dict[Factor, Any] = dict.fromkeys(movable, 0.0)
    for term, coefficient in zip(fit.terms, point.coefficients, strict=True):
        for at, factor in enumerate(term):
            if factor in multipliers:
                others = [values[other] for other in term[:at] + term[at + 1 :]]
                multipliers[factor] += math.prod(others, start=coefficient)
    columns = [slope * multipliers[factor] for factor in movable for slope in factor.slopes(values[factor])]
    jacobian: Any = np.vstack([point.design.values, *columns], dtype=np.float32)
    descent: Vector = np.append(point.descent(), jacobian[size:] @ point.residuals.astype(np.float32))
    damping = np.append(point.design.penalties, [KNOT_DAMPING] * len(columns))
    step = factored(jacobian, point.curvature, damping).solve(descent)
    for length in (1, 1 / 2, 1 / 4):
        moves = iter((length * step[size:]).tolist())
        moved = {factor: _moved(factor, [next(moves) for _ in range(factor.knots)]) for factor in movable}
        terms = [tuple(sorted(moved.get(factor, factor) for factor in term)) for term in fit.terms]
        design = replace(point.design, terms=terms, values=expand(terms, sample.variables))
        trial = Point(sample, design, point.coefficients + length * step[:size])
        if trial.cost < point.cost:
            return fitted(sample, trial)
    return fit


def _moved(factor: Factor, by: Sequence[float]) -> Factor:
    """A ramp narrows by half at most, and never turns round."""
    if factor.knots == 1:
        return factor._replace(start=factor.start + by[0])
    start, end, width = factor.start + by[0], factor.end + by[1], factor.end - factor.start
    width *= max((end - start) / width, 1 / 2, NARROWEST / abs(width))
    return Factor(factor.feature, (start + end - width) / 2, (start + end + width) / 2)


def _backward(sample: Sample, fit: RoughFit) -> RoughFit:
    """Drop the terms that do not pay. Wald's statistic is too low near separation, so a refit decides."""
    prices = {term: sample.price(term) for term in fit.terms[1:]}
    while True:
        wald = fit.point.coefficients**2 / fit.variances / 2
        surplus = wald - np.array([prices.get(term, -math.inf) for term in fit.terms])
        at = int(surplus.argmin())
        if not surplus[at] < 0:
            return fit
        smaller = without(sample, fit, at)
        if smaller.point.cost - fit.point.cost < prices.pop(fit.terms[at]):
            fit = smaller
