"""The search for the peers' fastest way to one data set's optimum."""

import signal
from bisect import bisect_left
from collections.abc import Callable
from math import inf

import glum  # noqa: F401  (its import must not count against its first fit)
import numpy as np

from benchmarks.agreement import COST_TOLERANCE
from benchmarks.peers.fitting import CORES, cost, regression, term_map, threads
from benchmarks.peers.setup import Setup, Tuning
from benchmarks.timing import once

SOLVERS = ("newton-cholesky", "lbfgs", "newton-cg")
TOLERANCES = np.logspace(-2, -9, 15).tolist()  # in half decades, the loosest first
TIGHT = 1e-11
PATIENCE = 1.2  # a fit that has run this many times the best so far cannot win
QUICK_FIT = 0.05  # seconds; a shorter fit is timed three times, since noise could choose the winner


def fastest(scores: np.ndarray, labels: np.ndarray, degree: int) -> Tuning:
    """Try each solver at the loosest tolerance that ends within COST_TOLERANCE of the optimum."""
    term_map(degree).fit_transform(scores)  # A first call is slow.
    mapped = {order: once(lambda o=order: term_map(degree, o).fit_transform(scores)) for order in "CF"}

    def attempt(setup: Setup, limit: float) -> tuple[float, float]:
        """The seconds, map included, and the cost reached; both infinite for a fit that overruns."""
        map_seconds, terms = mapped[setup.order]
        model = regression(setup, len(labels))
        with threads(setup.threads):
            seconds = _within(max(PATIENCE * limit - map_seconds, QUICK_FIT), model.fit, terms, labels)
            if seconds < QUICK_FIT:
                seconds = min(seconds, *(once(lambda: model.fit(terms, labels))[0] for _ in range(2)))
        return (inf, inf) if seconds == inf else (map_seconds + seconds, cost(model, terms, labels))

    best = Setup(degree, SOLVERS[0], TIGHT, "F", CORES)
    record, optimum = attempt(best, inf)

    def tight_enough(setup: Setup) -> bool:
        """Keep the set-up if it is the best yet, and say whether it is tight enough."""
        nonlocal best, record
        seconds, reached = attempt(setup, record)
        arrived = reached - optimum <= COST_TOLERANCE
        if arrived and seconds < record:
            best, record = setup, seconds
        return arrived or seconds == inf

    def tune(solver: str) -> Setup:
        """Under each thread count, since one that stalls would hide the solver's best."""
        for count in sorted({1, CORES}):
            setup = best._replace(solver=solver, threads=count)
            bisect_left(
                TOLERANCES, True, key=lambda t, setup=setup: tight_enough(setup._replace(tolerance=t))
            )
        if best.solver == solver:
            tight_enough(best._replace(order="C" if best.order == "F" else "F"))
        return best

    *_, scikit_learn = map(tune, SOLVERS)
    return Tuning(tune("glum"), scikit_learn, optimum)


def _within(limit: float, work: Callable[..., object], *arguments: object) -> float:
    """The seconds that the work takes, or infinity if it had to be stopped at the limit."""

    def stop(*_: object) -> None:
        raise TimeoutError

    signal.signal(signal.SIGALRM, stop)
    try:
        signal.setitimer(signal.ITIMER_REAL, 0 if limit == inf else limit)
        seconds, _ = once(lambda: work(*arguments))
        signal.setitimer(signal.ITIMER_REAL, 0)
    except TimeoutError:
        return inf
    return seconds
