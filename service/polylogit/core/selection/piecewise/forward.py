"""The forward step: which new terms would pay.

Sources: Friedman (1991), MARS; Fithian and Hastie (2014), local case-control sampling.
"""

import math
from collections.abc import Iterator
from functools import reduce
from itertools import combinations
from typing import Any

import numpy as np

from polylogit.core.arrays import Indices, Matrix, Vector
from polylogit.core.features.piecewise import CONSTANT, Factor, clipped
from polylogit.core.features.terms import padded
from polylogit.core.selection.piecewise.rough_fit import (
    Point,
    factored,
)
from polylogit.core.selection.piecewise.sample import Sample, Term, expand

STEPS = np.linspace(-3.5, 3.5, 15).tolist()  # where knots are tried: out into the tails, where bad parts are
MOST_FACTORS, MOST_PARENTS, SHORTLIST = 3, 24, 40  # These bound the work.
OVERSAMPLING = 8.0  # adds at most 2/8 to the variance of a score statistic


def forward(sample: Sample, point: Point, penalty: float, random: np.random.Generator) -> list[Term]:
    """Terms that pay in the quadratic model, by orthogonal least squares."""
    rows, residuals, curvature = _case_control_sample(sample, point, random)
    variables: Any = sample.variables.take(rows, 1).astype(np.float32)
    parents = _parents(point.terms, random)
    products = [
        tuple(sorted((*parent, factor)))
        for parent, variable, knot in _screen(variables, parents, residuals, curvature)
        for factor in _factors_near(sample, point.terms, variable, knot)
    ]
    present = set(point.terms)
    candidates = [term for term in dict.fromkeys(parents + products) if term not in present]
    if not candidates:
        return []
    (pool, prices), values = _pool(sample, candidates, variables), point.design.values.take(rows, 1)
    root = factored(values, curvature, point.design.penalties).inverse_root()
    basis = root @ ((values * curvature).astype(np.float32) @ pool.T)
    unsettled = root @ (values @ residuals - point.design.penalties * point.coefficients)
    descent = pool @ residuals - unsettled @ basis
    variance = pool**2 @ curvature - np.square(basis).sum(0)
    chosen: list[Term] = []
    while len(chosen) < 4 + len(point.terms) // 2:
        surplus = descent**2 / (np.maximum(variance, 0) + penalty) / 2 - prices
        at = int(surplus.argmax())
        if not surplus[at] > 0:
            break
        length = math.sqrt(max(variance[at], 0) + penalty)
        column = (pool @ (pool[at] * curvature) - basis[:, at] @ basis) / length
        descent, variance = descent - column * descent[at] / length, variance - column**2
        basis, prices[at] = np.vstack([basis, column]), math.inf
        chosen.append(candidates[at])
    return chosen


def _pool(sample: Sample, candidates: list[Term], variables: Matrix) -> tuple[Matrix, Vector]:
    """The values and the prices of many terms on few rows, in a few numpy calls."""
    numbers: dict[Factor, int] = {}
    places = padded(
        [tuple([numbers.setdefault(each, len(numbers) + 1) for each in term]) for term in candidates]
    )
    lines = np.array([CONSTANT, *(factor.line() for factor in numbers)], np.float32).T[..., None]
    factors = clipped(variables[[0, *(factor.feature for factor in numbers)]], *lines)
    knots = np.array([0, *(factor.knots for factor in numbers)])
    prices = sample.prices(np.count_nonzero(places, 0), knots[places].max(0))
    return reduce(np.multiply, (factors[row] for row in places)), prices


def _case_control_sample(
    sample: Sample, point: Point, random: np.random.Generator
) -> tuple[Indices, Any, Any]:
    """Rows drawn by how wrong the model is, with their weighted residuals and curvature."""
    chance = np.minimum(OVERSAMPLING / sample.weighting * np.abs(point.residuals), 1)
    rows = np.flatnonzero(random.random(len(chance)) < chance)
    residuals = point.residuals[rows]
    # As in Bernstein's inequality: with p·(1 − p) alone, two surprising parts would look like a large gain.
    curvature = (2 * point.curvature[rows] + residuals**2 / sample.weights[rows]) / 3
    return rows, (residuals / chance[rows]).astype(np.float32), (curvature / chance[rows]).astype(np.float32)


def _parents(terms: list[Term], random: np.random.Generator) -> list[Term]:
    """What a new factor may multiply: the intercept, then some of the terms and of their parts."""
    parts = (part for term in terms for size in range(1, MOST_FACTORS) for part in combinations(term, size))
    parents = list(dict.fromkeys(parts))
    return [(), *(parents[at] for at in random.permutation(len(parents))[:MOST_PARENTS])]


def _screen(
    variables: Matrix, parents: list[Term], residuals: Vector, curvature: Vector
) -> Iterator[tuple[Term, int, float]]:
    """The parents, variables and knots where a step gains most: G²/H on each side, less that of the whole."""
    values = expand(parents, variables)
    moments = np.vstack([values * residuals, values**2 * curvature])
    above = np.stack([moments @ (variables > knot).astype(np.float32).T for knot in STEPS])
    whole = moments.sum(1, keepdims=True)

    def gain(sums: Any) -> Any:
        return sums[..., : len(parents), :] ** 2 / (sums[..., len(parents) :, :] + 1)

    gains = gain(above) + gain(whole - above) - gain(whole)
    best = gains.max(0)
    best[1:] -= 2 * math.log(len(parents))  # what the choice of a parent gains by chance
    for at in np.argsort(-best, axis=None)[:SHORTLIST].tolist():
        parent, variable = divmod(at, len(variables))
        yield parents[parent], variable, STEPS[gains[:, parent, variable].argmax()]


def _factors_near(sample: Sample, terms: list[Term], variable: int, knot: float) -> list[Factor]:
    """The variable, a hinge and a ramp in each direction, and its factors that are already in use."""
    if sample.binary[variable]:
        return [Factor(variable), Factor(variable, 1.0, 0.0)]
    ends = [(knot - side / 2, end) for side in (1, -1) for end in (side * math.inf, knot + side / 2)]
    used = dict.fromkeys(factor for term in terms for factor in term if factor.feature == variable)
    return [Factor(variable), *(Factor(variable, *pair) for pair in ends), *used]
