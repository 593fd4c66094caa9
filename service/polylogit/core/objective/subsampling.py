"""Samples whose optimum or Hessian is close to that of all the rows.

At a high degree, the few parts far from the centre decide the outer terms. An even sample misses them,
and then misleads the solver; so parts are drawn by how far out they lie, and weighted to make up for it.
This is importance sampling, as in Xu et al., Sub-sampled Newton Methods with Non-uniform Sampling (2016),
with curvature and distance standing in for each row's leverage.
"""

from collections.abc import Callable
from functools import cache, partial

import numpy as np

from polylogit.core.arrays import Indices, Matrix, Vector
from polylogit.core.dataset import Block, Dataset, join
from polylogit.core.features.ellipsoid import Ellipsoid, ellipsoid_of, squared_length

PILOT_ROWS = 2000  # They show how far out the parts lie.


def warm_start_sample(parts: Dataset, degree: int, size: int) -> Block:
    """About `size` rows, which favour the rarer class and, for a curved map, the far-out parts."""
    if degree == 1:
        return parts.sample(size)
    pilot = parts.sample(PILOT_ROWS)
    return sample_by(
        parts, pilot, partial(_remoteness, ellipsoid_of(pilot.scores, (), fewest=1), degree), size
    )


def sample_by(parts: Dataset, pilot: Block, interest: Callable[[Block], Vector], size: int) -> Block:
    """About `size` weighted rows: half spread evenly over each class, and half by their `interest`."""
    weight, good = parts.counts.weight, float(pilot.weights @ (pilot.signs > 0))
    per_class = size / 4 / np.array([weight - good, good])
    interests = interest(pilot)
    rate = size / 2 / (pilot.weights @ interests)
    for _ in range(6):  # No part can be drawn twice, so raise the rate until the count is right.
        rate *= size / 2 / (pilot.weights @ np.minimum(parts.counts.rows / weight, rate * interests))
    return join(parts.total(partial(_draw, interest, per_class, float(rate))))


def _remoteness(ellipsoid: Ellipsoid, degree: int, block: Block) -> Vector:
    distance = ellipsoid.distance(block.scores)
    return (0.1 + distance / max(1, len(ellipsoid.whitening))) ** degree


def _draw(interest: Callable[[Block], Vector], per_class: Vector, rate: float, block: Block) -> list[Block]:
    even = per_class.mean() + block.signs * (per_class[1] - per_class[0]) / 2
    chance = np.fmin(1, block.weights * (even + rate * interest(block)))
    rows = _poisson_sample(chance)
    drawn = block.take(rows)
    return [drawn._replace(weights=drawn.weights / chance[rows])]


def importance_sample(
    variables: Matrix, degree: int, curvature: Vector, share: float
) -> tuple[Indices, Vector]:
    """About `share` of the rows for a Hessian, and the chance that each had.

    A part that the model is sure of has next to no curvature, so at a high yield very few parts matter.
    """
    total = curvature.sum()
    chance = curvature * (share * len(curvature) / total)
    if degree > 1:
        distance = squared_length(variables)
        distance *= total / distance.dot(curvature)
        chance *= distance.clip(1, np.inf) ** degree / 2
    rows = _poisson_sample(chance)
    return rows, np.minimum(chance[rows], 1)


def _poisson_sample(chance: Vector) -> Indices:
    """Each row is drawn, or not, by its own chance."""
    return np.flatnonzero(chance > _uniforms(len(chance).bit_length())[: len(chance)])


@cache
def _uniforms(bits: int) -> Vector:
    """Steps of the golden ratio: even over [0, 1), and in step with no cycle of test sites."""
    return np.arange(1, 2**bits) * 0.6180339887498949 % 1
