"""The dense model: every variable has a say. It rises block by block, each block with its own penalty."""

import math
from collections.abc import Iterator
from itertools import combinations, combinations_with_replacement

import numpy as np

from polylogit.core.arrays import Vector
from polylogit.core.features.piecewise import Factor
from polylogit.core.features.terms import CELLS
from polylogit.core.selection.piecewise.rough_fit import RoughFit, extended, retuned, sandwich
from polylogit.core.selection.piecewise.sample import Sample, Term, expand
from polylogit.core.selection.search import MOST_DEGREE, MOST_TERMS, MOST_TERMS_AT_DEGREE_2

TAIL = 3.0  # deviations out, where the hinges start: the usual place of a limit
PENALTIES = np.logspace(-8, 5, 27)  # A block may start tiny, as scores that nearly match need.


def blocks(sample: Sample, products: bool) -> Iterator[list[Term]]:
    """The variables, their squares, their tails, their products in pairs, then each higher degree."""
    low, high = sample.variables.min(1), sample.variables.max(1)
    factors = [Factor(at) for at in np.flatnonzero(low < high).tolist()]
    scores = [factor for factor in factors if not sample.binary[factor.feature]]
    yield [(factor,) for factor in factors]
    yield [(score, score) for score in scores if products]
    yield [
        (Factor(score.feature, side * TAIL, side * math.inf),)
        for score in scores
        for side, ends in ((1, high), (-1, low))
        if side * ends[score.feature] > TAIL
    ]
    if products and math.comb(len(scores) + 2, 2) <= MOST_TERMS_AT_DEGREE_2:
        yield list(combinations(scores, 2))
    for degree in range(3, MOST_DEGREE + 1):
        if products and math.comb(len(scores) + degree, degree) <= MOST_TERMS:
            yield list(combinations_with_replacement(scores, degree))


def score_statistics(sample: Sample, terms: list[Term], residuals: Vector) -> Vector:
    """(Σ w·r·x)² / Σ (w·r·x)² for each centred term x: by chance, χ² with one degree of freedom."""
    statistics, squares, step = [], residuals**2, max(1, CELLS // len(residuals))
    for start in range(0, len(terms), step):
        centred = expand(terms[start : start + step], sample.variables)
        centred -= centred.mean(1, keepdims=True)
        scores = centred @ residuals
        statistics.append(scores**2 / (np.square(centred, out=centred) @ squares + 1e-12))
    return np.concatenate(statistics) / sample.clustering


def promising(statistics: Vector) -> bool:
    """Whether the largest passes chance, or their mean does by four deviations."""
    limit = 1 + 4 * math.sqrt(2 / len(statistics))
    return bool(_excess_over_chance(statistics).max() > 0 or statistics.mean() > limit)


def _excess_over_chance(statistics: Vector) -> Vector:
    """Over what the largest of ten times as many would reach."""
    return statistics - 2 * math.log(10 * len(statistics))


def with_block(sample: Sample, dense: RoughFit, terms: list[Term]) -> RoughFit:
    """The dense model with these terms too, if there is evidence for them."""
    tails_or_powers = terms[0][0].knots or len(set(terms[0])) < len(terms[0])
    if len(terms) > (MOST_TERMS if tails_or_powers else MOST_TERMS_AT_DEGREE_2):
        # Only those that pass chance: leave-one-out would flatter any wider choice.
        excess = _excess_over_chance(score_statistics(sample, terms, dense.point.residuals))
        terms = [terms[at] for at in np.argsort(-excess)[:MOST_TERMS] if excess[at] > 0]
    penalty, evidence = _best_penalty(sample, dense, terms)
    if not evidence >= 1:
        return dense
    dense = extended(sample, dense, terms, dense.point.design.blocks[-1] + 1, penalty)
    return retuned(sample, retuned(sample, dense))


def _best_penalty(sample: Sample, fit: RoughFit, terms: list[Term]) -> tuple[float, float]:
    """The penalty for new terms with most evidence in the quadratic model, and that evidence:

        ½ Σ g² / (s + penalty) − ½ Σ log(1 + s / penalty),

    over the eigenvalues s of their Hessian, given the present terms, and the gradient g along each.
    """
    point, size = fit.point, len(fit.terms)
    design = expand(fit.terms + terms, sample.variables)
    hessian = sandwich(design, point.curvature)
    explained = fit.root @ hessian[:size, size:]
    values, vectors = np.linalg.eigh(hessian[size:, size:] - explained.T @ explained)
    values, gradient = np.abs(values), design[size:] @ point.residuals @ vectors
    gains = gradient**2 / (values + PENALTIES[:, None]) / sample.design_effect
    evidence = (gains - np.log1p(values / PENALTIES[:, None])).sum(1) / 2
    return float(PENALTIES[evidence.argmax()]), float(evidence.max())
