"""Choosing among the sparse model, the dense ones, and averages of their log-odds."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from polylogit.core.arrays import Vector
from polylogit.core.dataset import Block
from polylogit.core.loss import Pointwise
from polylogit.core.selection.leave_one_out import WORST_LOSS
from polylogit.core.selection.piecewise import dense as dense_model
from polylogit.core.selection.piecewise.growth import grow
from polylogit.core.selection.piecewise.rough_fit import RoughFit, intercept_only, left_out
from polylogit.core.selection.piecewise.sample import Sample, Term, variables_of
from polylogit.core.selection.search import MOST_TERMS, noise_in

SHARES = (0.0, 0.25, 0.5, 0.75, 1.0)  # of the sparse model
SMALL_BLOCK, MANY_VARIABLES = 100, 16  # A block is worth a try if it is small, or if many variables matter.
GAIN_TO_GO_ON = 0.01  # of the loss, for a higher degree to be tried without showing promise
BARELY = 1.5  # prices, that a term gains
ANY_TERMS = 2  # prices that a model must gain over the yield; at 1, coin flips get terms one time in ten


@dataclass(frozen=True)
class Member:
    """One penalised fit, and its share of the log-odds. The first of its terms is the intercept."""

    share: float
    terms: list[Term]
    coefficients: Vector
    penalties: Vector


@dataclass(frozen=True)
class Blend:
    """The sparse member, if any, comes first. `losses` estimates each part's loss were it new."""

    members: list[Member]
    sparse_share: float
    residuals: Vector
    losses: Vector
    log_loss: float

    @property
    def size(self) -> int:
        return sum(len(member.terms) - 1 for member in self.members)


@dataclass(frozen=True)
class Blends:
    """`best` has the lowest loss; `chosen` is the smallest that it does not clearly beat.

    The penalties are for weights that are divided by `unit`, and have been multiplied by `weighting`.
    """

    tried: list[Blend]
    best: Blend
    chosen: Blend
    unit: float
    weighting: float


def search_blends(block: Block, products: bool, most_terms: int) -> Blends:
    """`block` holds variables. Without `products`, the dense model has single factors only."""
    variables, signs, weights = block.scores, block.signs, block.weights
    surprise = np.square(signs - np.average(signs, weights=weights))
    unit = float(np.average(weights, weights=weights * surprise))  # the design effect before any term
    groups = None if block.groups is None else np.unique(block.groups, return_inverse=True)[1]
    binary = ((variables == 0) | (variables == 1)).all(1)
    sample = Sample(Block(variables, signs, weights / unit, groups), binary)
    flat = intercept_only(sample)
    sample, sparse = grow(sample, flat)
    tried = [blend for blend in _try_blends(sample, sparse, flat, products) if blend.size <= most_terms]
    best = min(tried, key=lambda blend: blend.log_loss)
    return Blends(tried, best, _smallest(sample, tried, best), unit, sample.weighting)


def _try_blends(sample: Sample, sparse: RoughFit, dense: RoughFit, products: bool) -> list[Blend]:
    """Raise the dense model block by block. A large block, or a higher degree, must show promise."""
    sparse_left_out = left_out(sample, sparse)
    tried = list(_blends(sample, sparse, sparse_left_out, dense, (0.0, 1.0)))
    spread = len(variables_of(sparse.terms)) > min(len(sample.variables) / 2, MANY_VARIABLES)
    gained = True
    for number, terms in enumerate(filter(None, dense_model.blocks(sample, products))):
        best = min(tried, key=lambda blend: blend.log_loss)
        affordable = spread or len(terms) <= (SMALL_BLOCK if number else MOST_TERMS)
        expected = affordable and (gained or len(terms[0]) <= 2)
        if expected or dense_model.promising(dense_model.score_statistics(sample, terms, best.residuals)):
            larger = dense_model.with_block(sample, dense, terms)
            if larger is not dense:
                tried += _blends(sample, sparse, sparse_left_out, larger, SHARES[:-1])
            dense = larger
        elif len(terms[0]) > 2:
            break
        gained = min(blend.log_loss for blend in tried) < (1 - GAIN_TO_GO_ON) * best.log_loss
    return tried


def _blends(
    sample: Sample, sparse: RoughFit, sparse_left_out: Vector, dense: RoughFit, shares: tuple[float, ...]
) -> Iterator[Blend]:
    """Leave-one-out does not see the choice of terms, so its optimism is added. Being a covariance
    (Efron, 2004), that grows in step with the share.
    """
    weight, dense_left_out = sample.weights.sum(), left_out(sample, dense)
    optimism = _optimism(sample, sparse) / weight
    for share in shares if sparse.terms[1:] else (0.0,):
        members = [
            Member(own, fit.terms, fit.point.coefficients, fit.point.design.penalties)
            for own, fit in ((share, sparse), (1 - share, dense))
            if own
        ]
        each = Pointwise(share * sparse_left_out + (1 - share) * dense_left_out, sample.block.signs)
        losses = np.fmin(each.loss, WORST_LOSS) + share * optimism
        residuals = -sample.weights * each.slope
        yield Blend(members, share, residuals, losses, float(losses @ sample.weights / weight))


def _optimism(sample: Sample, sparse: RoughFit) -> float:
    """A term that barely pays may be there by chance, and flatters by its price. A clear one, by less."""
    prices = np.array([sample.price(term) for term in sparse.terms[1:]])
    gains = (sparse.point.coefficients**2 / sparse.variances / 2)[1:]
    return float(prices @ np.minimum(1, BARELY * prices / gains))


def _smallest(sample: Sample, tried: list[Blend], best: Blend) -> Blend:
    """The fewest terms within one paired standard error, or the noise, of the best. Any take a clear gain."""
    flat, weight, noise = tried[0], sample.weights.sum(), noise_in(sample.block)
    if (flat.log_loss - best.log_loss) * weight < ANY_TERMS * sample.price(()):
        return flat

    def as_good(blend: Blend) -> bool:
        behind = (blend.losses - best.losses) * sample.weights
        error = math.sqrt(sample.clustering * len(behind) * behind.var())
        return bool(behind.sum() <= max(error, noise * weight))

    return min(filter(as_good, tried[1:]), key=lambda blend: (blend.size, blend.log_loss))
