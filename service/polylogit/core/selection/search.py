"""Choosing the degree and lambda."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from polylogit.core.arrays import Vector
from polylogit.core.dataset import Block
from polylogit.core.features.terms import TermMap
from polylogit.core.selection.leave_one_out import Trial, Trials
from polylogit.core.selection.metrics import baseline_log_loss
from polylogit.core.solvers.newton import Progress

# A search goes up to this degree and this many terms. A pass window needs degree 2, so where that has
# more, it tries the squares alone, and then all products if they are not too many.
MOST_DEGREE, MOST_TERMS, MOST_TERMS_AT_DEGREE_2 = 8, 300, 1500
LAMBDAS = (0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 300.0, 1000.0, 3000.0, 10000.0)
FIRST_LAMBDA = LAMBDAS.index(3.0)
# Far-out parts, or scores that nearly match, leave the direction that matters tiny after scaling, and only
# a tiny lambda lets it count. Nearly separable data fools leave-one-out down here, so folds must confirm it.
TINY_LAMBDAS = (1e-3, 1e-4, 1e-6, 1e-8, 1e-10, 1e-12)
ALWAYS_TINY_TERMS = 25  # Up to degree 2, maps this small are cheap enough to try without any sign.
CLEAR_GAIN = 10.0  # in log-likelihood over all the rows
# A log-loss this close to the best is as good. At a high yield all losses are small, so it is also capped
# at a share of the loss of predicting the yield.
NOISE, NOISE_SHARE = 0.002, 0.01
FLAT = 0.1  # of the noise: a step in lambda that gains less is not followed further
TOLERANCE = 0.005  # of the noise
PATIENCE = 2  # degrees in a row without a gain, after which a map must show promise to be tried


@dataclass(frozen=True)
class Selection:
    """`best` has the lowest loss; `chosen` is the simplest that it does not clearly beat."""

    trials: list[Trial]
    best: Trial
    chosen: Trial
    noise: float


def select(
    sample: Block, maps: Sequence[TermMap], lambda_: float | None, wide: bool, progress: Progress
) -> Selection:
    """Try each map in turn, on variables. If they are `wide`, each after the first must show promise."""
    unit = float(sample.weights.mean())
    lambdas = [lambda_] if lambda_ is not None else [value * unit for value in LAMBDAS]
    place = min(FIRST_LAMBDA, len(lambdas) - 1)
    noise = noise_in(sample)
    clearly = max(noise, CLEAR_GAIN / sample.rows)
    tried: list[Trial] = []
    winners: list[Trial] = []
    last, lowest, stale = None, np.inf, 0
    for number, terms in enumerate(maps):
        progress(number / len(maps))
        trials = Trials(sample, terms, TOLERANCE * noise)
        start = np.zeros(terms.size) if last is None else trials.start_from(last)
        if last is not None and (wide or stale >= PATIENCE) and not trials.promising(start):
            continue
        path = _walk(trials, lambdas, place, start, FLAT * noise)
        place = min(path, key=lambda at: path[at].log_loss)
        winner = last = path[place]
        tried += [path[at] for at in sorted(path)]
        to_beat = min(lowest, last.log_loss) - clearly
        if lambda_ is None and (tiny := _tiny(trials, last, unit, to_beat, sample.rows)):
            tried.append(tiny)
            winner = tiny if tiny.fit.converged and tiny.log_loss < to_beat else last
        winners.append(winner)
        stale = 0 if winner.log_loss < lowest - noise else stale + 1
        lowest = min(lowest, winner.log_loss)
        if lowest < noise:
            break
    best = min(winners, key=lambda trial: trial.log_loss)
    chosen = next((trial for trial in winners if _as_good(trial, best, sample.weights, noise)), best)
    return Selection(tried, best, chosen, noise)


def noise_in(sample: Block) -> float:
    return min(NOISE, NOISE_SHARE * baseline_log_loss(sample))


def _walk(
    trials: Trials, lambdas: Sequence[float], first: int, start: Vector, flat: float
) -> dict[int, Trial]:
    """From `first`, step along the lambdas for as long as the loss falls."""
    path = {first: trials.run(lambdas[first], start)}
    for step in (1, -1):
        at = first
        while 0 <= at + step < len(lambdas):
            path[at + step] = trials.run(lambdas[at + step], path[at])
            if path[at + step].log_loss > path[at].log_loss - flat:
                break
            at += step
        if at != first:
            break
    return path


def _tiny(trials: Trials, usual: Trial, unit: float, to_beat: float, rows: int) -> Trial | None:
    """The best tiny lambda, judged by folds, if there is any sign that it could do clearly better."""
    if to_beat <= 0 or usual.terms.size > rows / 4:
        return None
    cheap = usual.terms.degree <= 2 and usual.terms.size <= ALWAYS_TINY_TERMS
    at_floor = usual.lambda_ <= LAMBDAS[0] * unit
    # Without a penalty, overfitting alone gains about half a unit of log-likelihood for each term.
    if not (cheap or at_floor or trials.held_back(usual) * rows > usual.terms.size + CLEAR_GAIN):
        return None
    path = [usual]
    for lambda_ in TINY_LAMBDAS:
        path.append(trials.run(lambda_ * unit, path[-1], tiny=True))
        if path[-2].log_loss < min(path[-1].log_loss, to_beat):  # past a real minimum, and not a plateau
            break
        if path[-1].fit.iterations == 0:  # The penalty no longer matters.
            break
    lowest = min(trial.log_loss for trial in path)
    best = next(trial for trial in path if trial.log_loss <= lowest + 1 / rows)
    if not best.log_loss < to_beat:
        return None
    return trials.run(best.lambda_, best, by_folds=True, tiny=True)


def _as_good(trial: Trial, best: Trial, weights: Vector, noise: float) -> bool:
    """The one-standard-error rule, paired: within that, or the noise, of the best."""
    behind = trial.log_loss - best.log_loss
    error = np.linalg.norm((trial.losses - best.losses - behind) * weights) / weights.sum()
    return bool(behind <= max(noise, float(error)))
