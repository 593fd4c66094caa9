"""A generated line of 50 tests on four sites, watched as the service watches one.

`python -m tests.core.drift.line FIRST_SEED RUNS` prints the figures in docs/testing.md.
"""

import sys

import numpy as np

from polylogit.core.drift.baseline import baseline_of
from polylogit.core.drift.periods import compacted, periods_of, stacked
from polylogit.core.drift.signals import signals_of
from polylogit.core.drift.windows import Windows

TESTS, SITES = 50, 4
NORMAL, SKEWED, DISCRETE, FLAG, LATE = 0, 35, 42, 46, 47  # the first test of each kind
REJECT_AT, REVIEW_AT = 2.0, 1.6


class Line:
    """Each lot moves each test by up to twice `lots` deviations, typically, and each site by `sites`.

    Seven tests are log-normal, four in whole steps, and one a rare flag. Failed parts skip the last three,
    and a fifth of them read as opens.
    """

    def __init__(self, seed, lots=0.0, sites=0.0, training_lots=20, lot_size=500):
        self.random, self.lot_size = np.random.default_rng(seed), lot_size
        self.lot_deviation = self.random.uniform(0, 2 * lots, (TESTS, 1))
        self.lot_deviation[:2] = lots
        self.site_offset = self.random.normal(0, sites, (TESTS, SITES))
        self.parts, self.periods = 0, []
        made = [self._lot(200) for _ in range(training_lots)]
        scores, decisions = (np.concatenate(column, -1) for column in zip(*made, strict=True))
        rows = np.arange(len(decisions))
        self.baseline = baseline_of(scores, decisions == 2, rows // 200, rows % SITES)
        self.shares = np.tile(np.bincount(decisions) / len(decisions), (2, 1))

    def _lot(self, parts):
        self.lot_offset = self.random.normal(size=(TESTS, 1)) * self.lot_deviation
        return self._parts(parts)

    def _parts(self, parts, fault=None):
        scores = self.random.standard_normal((TESTS, parts), np.float32) + self.lot_offset
        scores += np.tile(self.site_offset, parts // SITES)
        if fault:
            fault(scores)
        risk = (scores[0] + scores[1]) / np.sqrt(2)
        decisions = (risk > REVIEW_AT).astype(int) + (risk > REJECT_AT)
        scores[SKEWED:DISCRETE] = np.exp(scores[SKEWED:DISCRETE])
        scores[DISCRETE:FLAG] = scores[DISCRETE:FLAG].round()
        scores[FLAG] = scores[FLAG] > 2.3
        scores[LATE:, decisions == 2] = np.nan
        scores[2:6, (decisions == 2) & (self.random.random(parts) < 0.2)] = 999.9
        return scores, decisions

    def run(self, parts, fault=None):
        """Test more parts, a hundred at a time, and give the signals after each hundred."""
        for _ in range(parts // 100):
            if self.parts % self.lot_size == 0:
                self._lot(SITES)
            scores, decisions = self._parts(100, fault)
            times = np.arange(self.parts, self.parts + 100.0)
            new = periods_of(self.baseline, scores, decisions, (list("0123"), np.arange(100) % 4), times)
            self.parts, self.periods = self.parts + 100, compacted(new + self.periods)
            _, sums, counts = stacked(self.periods)
            windows = Windows(self.baseline, sums, counts, np.arange(SITES))
            yield signals_of(windows, np.ones(TESTS, bool), self.shares)

    def after(self, parts, fault=None):
        """What is signalled in the end, as (kind, test or decision, site)."""
        *_, signals = self.run(parts, fault)
        return {signal[:3] for signal in signals}


def shift(test, site, deviations):
    def fault(scores):
        scores[test, slice(None) if site is None else slice(site, None, SITES)] += deviations

    return fault


def names_a_shift(seed, **differences):
    """Whether one deviation, in any continuous test on any site, stands named after 200 parts of the site."""
    line = Line(seed, **differences)
    line.after(1000)
    test, site = int(line.random.integers(DISCRETE)), seed % SITES
    return ("shift", test, site) in line.after(200 * SITES, shift(test, site, line.random.choice([-1, 1])))


def false_alarm(seed, parts=100_000, **differences):
    return next(filter(None, Line(seed, **differences).run(parts)), None)


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    runs = range(first, first + count)
    for differences in {}, {"lots": 0.3, "sites": 0.2}:
        named = sum(names_a_shift(seed, **differences) for seed in runs)
        alarms = sum(bool(false_alarm(seed, **differences)) for seed in runs)
        print(f"{differences}: of {len(runs)} runs, {named} name the shift and {alarms} raise a false alarm")
