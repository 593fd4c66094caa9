import numpy as np
import pytest

from polylogit.core.drift.baseline import ruler_of
from polylogit.core.drift.periods import OTHER_SITES, compacted, mergers, periods_of, site_codes, stacked
from polylogit.core.drift.tally import NORMAL, PAIRS, READINGS, TIES

RULER = ruler_of(np.random.default_rng(0).lognormal(size=(1, 20_000)))


def summed(readings, sites):
    count = len(sites)
    return periods_of(
        RULER, np.array([readings], float), np.zeros(count, int), site_codes(sites, 1), np.arange(count)
    )


def test_a_skewed_score_is_read_as_a_normal_one_and_an_open_as_its_edge():
    readings = [np.exp(-1.6), 1, np.exp(0.8), 999.9]
    _, sums, _ = stacked(summed(readings, list("abcd")))
    assert sums[0, :, NORMAL, 0] == pytest.approx([-1.6, 0, 0.8, 2.4], abs=0.06)


def test_gaps_are_no_readings_and_pairs_stay_on_their_site():
    _, sums, decisions = stacked(summed([1, 2, 1, np.nan, 3, 2, np.inf], list("abababa")))
    assert sums[0, :, [READINGS, PAIRS, TIES], 0].tolist() == [[3, 2], [2, 0], [1, 0]]
    assert decisions[0].tolist() == [[4, 0, 0], [3, 0, 0]]


def test_a_billion_parts_take_about_a_hundred_periods():
    sizes = []
    for parts in [100] * 1000 + [10_000] * 1000 + [1_000_000] * 1000:
        sizes.insert(0, (parts, 4))
        sizes = [(sum(sizes[place][0] for place in group), 4) for group in mergers(sizes)]
    assert len(sizes) < 110


def test_endless_sites_are_counted_together_and_no_part_is_lost():
    periods = []
    for start in range(0, 3000, 500):
        periods = compacted(summed(np.ones(500), [str(n) for n in range(start, start + 500)]) + periods)
    sites, _, decisions = stacked(periods)
    assert (len(sites), sites[-1], decisions.sum()) == (256, OTHER_SITES, 3000)
