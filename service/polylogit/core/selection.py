"""Choosing the degree and lambda by approximate leave-one-out.

One Newton step from the full fit gives each row's log-odds had it been left out,

    z' = z + weight·slope·h / (1 − weight·curvature·h),    h = term' H⁻¹ term,

so a candidate costs one warm-started fit, where cross-validation would cost five cold ones.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from polylogit.core.arrays import Matrix, Vector
from polylogit.core.curvature import Curvature
from polylogit.core.folds import folds_of
from polylogit.core.newton import Progress, curvature_at, newton
from polylogit.core.objective import Objective, pointwise
from polylogit.core.parts import Block, Parts
from polylogit.core.quality import baseline_losses
from polylogit.core.terms import TermMap, linear_map

# Below the floor, nearly separable data fools the approximation.
LAMBDAS = (0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 300.0, 1000.0, 3000.0, 10000.0)
FIRST_LAMBDA = LAMBDAS.index(3.0)
# A log-loss this close to the best is as good. At a high yield all losses are small, so it is also capped
# at a share of the loss of predicting the yield.
NOISE, NOISE_SHARE = 0.002, 0.01
FLAT = 0.1  # of the noise: a step in lambda that gains less is not followed further
PATIENCE = 2  # degrees in a row without a gain, before giving up
TOLERANCE = 0.005  # of the noise
WORST_LOSS = -math.log(1e-6)  # so that no single far-out part picks the model
# A term's score statistic must pass this to be more than the largest of a thousand by chance.
TELLING = 4.5


@dataclass(frozen=True)
class Trial:
    terms: TermMap
    lambda_: float
    coefficients: Vector
    losses: Vector
    log_loss: float


@dataclass(frozen=True)
class Selection:
    """`best` has the lowest loss; `chosen` is the simplest that it does not clearly beat."""

    trials: list[Trial]
    best: Trial
    chosen: Trial
    noise: float


def select(
    sample: Block, maps: Sequence[TermMap], lambda_: float | None, costly: int, progress: Progress
) -> Selection:
    """Try each map in turn, on variables. One with over `costly` terms is tried only if they show promise."""
    lambdas = [lambda_] if lambda_ is not None else [value * sample.weights.mean() for value in LAMBDAS]
    place = min(FIRST_LAMBDA, len(lambdas) - 1)
    baseline = np.average(baseline_losses(sample.signs > 0, sample.weights), weights=sample.weights)
    noise = min(NOISE, NOISE_SHARE * float(baseline))
    trials: list[Trial] = []
    winners: list[Trial] = []
    for terms in maps:
        progress(len(winners) / len(maps))
        expanded = sample._replace(scores=terms.expand(terms.factors(sample.scores)))
        start = np.zeros(terms.size)
        if winners:  # Each map begins with the terms of the one before.
            start[: winners[-1].terms.size] = winners[-1].coefficients
            if terms.size - 1 > costly and not _promising(expanded, start, winners[-1].terms.size):
                break
        path = _walk(_trier(expanded, terms, TOLERANCE * noise), lambdas, place, start, FLAT * noise)
        place = min(path, key=lambda at: path[at].log_loss)
        trials += [path[at] for at in sorted(path)]
        winners.append(path[place])
        losses = [winner.log_loss for winner in winners]
        if len(losses) > PATIENCE and min(losses[-PATIENCE:]) > min(losses[:-PATIENCE]) - noise:
            break
        if losses[-1] < noise:
            break
    best = min(winners, key=lambda trial: trial.log_loss)
    chosen = next((trial for trial in winners if _as_good(trial, best, sample.weights, noise)), best)
    return Selection(trials, best, chosen, noise)


def _walk(
    attempt: Callable[[float, Vector], Trial],
    lambdas: Sequence[float],
    first: int,
    start: Vector,
    flat: float,
) -> dict[int, Trial]:
    """From `first`, step along the lambdas for as long as the loss falls."""
    path = {first: attempt(lambdas[first], start)}
    for step in (1, -1):
        at = first
        while 0 <= at + step < len(lambdas):
            path[at + step] = attempt(lambdas[at + step], path[at].coefficients)
            if path[at + step].log_loss > path[at].log_loss - flat:
                break
            at += step
        if at != first:
            break
    return path


def _trier(block: Block, terms: TermMap, tolerance: float) -> Callable[[float, Vector], Trial]:
    parts, linear = Parts.of(block), linear_map(terms.size - 1)
    folds = [] if block.groups is None else folds_of(block)
    curvature: Curvature | None = None

    def attempt(lambda_: float, start: Vector) -> Trial:
        nonlocal curvature
        objective = Objective(parts, linear, lambda_)
        fit = newton(objective, start, curvature, tolerance)
        if not folds:
            curvature = curvature_at(objective, fit)
            root = curvature.inverse_root() / math.sqrt(parts.census.weight)
            log_odds = np.concatenate(parts.total(lambda some: [_left_out(some, fit.coefficients, root)]))
        else:
            log_odds = np.zeros(block.rows)
            for fold in folds:  # Leaving out one row of a lot would flatter a model that has learnt the lot.
                rest = Objective(Parts.of(block.take(~fold)), linear, lambda_)
                log_odds[fold] = (
                    newton(rest, fit.coefficients, None, tolerance).coefficients @ block.scores[:, fold]
                )
        losses = np.fmin(pointwise(log_odds, block.signs).loss, WORST_LOSS)
        return Trial(
            terms, lambda_, fit.coefficients, losses, float(losses @ block.weights) / parts.census.weight
        )

    return attempt


def _left_out(block: Block, coefficients: Vector, root: Matrix) -> Vector:
    log_odds = coefficients @ block.scores
    _, slope, curvature = pointwise(log_odds, block.signs)
    white = root @ block.scores
    leverage = np.einsum("ij,ij->j", white, white) * block.weights
    left_out: Vector = log_odds + slope * leverage / np.maximum(1 - curvature * leverage, 1e-12)
    return left_out


def _promising(block: Block, coefficients: Vector, known: int) -> bool:
    """Whether any new term goes with the residuals by more than chance."""
    pull = pointwise(coefficients @ block.scores, block.signs).slope * block.weights
    new = block.scores[known:] - block.scores[known:].mean(1, keepdims=True)
    return bool((np.abs(new @ pull) > TELLING * np.sqrt(np.square(new) @ np.square(pull))).any())


def _as_good(trial: Trial, best: Trial, weights: Vector, noise: float) -> bool:
    """Within the noise, or one paired standard error, of the best."""
    behind = trial.log_loss - best.log_loss
    error = np.linalg.norm((trial.losses - best.losses - behind) * weights) / weights.sum()
    return bool(behind <= max(noise, float(error)))
