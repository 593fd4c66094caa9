import numpy as np
import pytest

from tests.core.drift.line import DISCRETE, FLAG, LATE, SITES, SKEWED, Line, false_alarm, names_a_shift, shift

DIFFERING = {"lots": 0.3, "sites": 0.2}
REVIEW, REJECT = 1, 2


def running(seed=1, **differences):
    line = Line(seed, **differences)
    assert line.after(2000) == set()
    return line


@pytest.mark.parametrize("differences", [{}, DIFFERING], ids=["alike", "differing"])
def test_one_deviation_on_one_site_is_named_within_200_of_its_parts(differences):
    assert sum(names_a_shift(seed, **differences) for seed in range(20)) >= 19


@pytest.mark.parametrize("differences", [{}, DIFFERING], ids=["alike", "differing"])
def test_a_calm_line_raises_no_alarm_at_any_look(differences):
    assert false_alarm(0, 50_000, **differences) is None


@pytest.mark.parametrize("test", [7, SKEWED, DISCRETE, LATE])
@pytest.mark.parametrize("deviations", [-2, 2])
def test_a_shift_names_only_its_test_and_site_and_clears_with_its_cause(test, deviations):
    line = running(**DIFFERING)
    assert line.after(800, shift(test, 2, deviations)) == {("shift", test, 2)}
    assert line.after(800) == set()


def test_an_alarm_stands_as_long_as_its_cause_and_knows_its_start():
    line = running()
    looks = list(line.run(6000, shift(7, 1, -1)))[8:]
    assert all([signal[:4] for signal in signals] == [("shift", 7, 1, False)] for signals in looks)
    first = line.periods[looks[-1][0].since]
    assert first.start - 1500 <= 2000 <= first.end + 1500


def test_a_shift_of_every_site_is_one_alarm():
    assert running().after(800, shift(7, None, 1)) == {("shift", 7, None)}


def test_two_sites_that_shift_together_do_not_accuse_the_others():
    def fault(scores):
        shift(7, 0, 2)(scores)
        shift(7, 1, 2)(scores)

    assert running().after(800, fault) == {("shift", 7, 0), ("shift", 7, 1)}


def test_no_difference_between_lots_excuses_a_gross_shift():
    line = Line(1, lots=1.5)
    assert ("shift", 7, None) in line.after(400, shift(7, None, 50))


@pytest.mark.parametrize(("factor", "rises"), [(2, True), (0.3, False)])
def test_a_change_of_spread_is_named(factor, rises):
    def fault(scores):
        scores[7, 3::SITES] *= factor

    *_, signals = running().run(2000, fault)
    assert [signal[:4] for signal in signals] == [("spread", 7, 3, rises)]


@pytest.mark.parametrize("reading", [0.0, 999.9])
@pytest.mark.parametrize("test", [7, DISCRETE])
def test_a_stuck_reading_is_named_as_such_wherever_it_lies(test, reading):
    def fault(scores):
        scores[test, ::SITES] = reading

    line = running()
    assert line.after(1000, fault) == {("stuck", test, 0)}
    assert line.after(1000) == set()


def test_a_rare_flag_that_becomes_common_is_named():
    assert running().after(800, shift(FLAG, 1, 2.5)) == {("shift", FLAG, 1)}


def test_a_site_that_stops_rejecting_is_named():
    def fault(scores):
        scores[:2, 3::SITES] = np.minimum(scores[:2, 3::SITES], 1.1)

    assert ("decisions", REVIEW, 3) in running().after(16_000, fault)


def test_a_rise_that_no_site_shows_yet_is_seen_on_the_whole_line():
    def fault(scores):
        scores[:2, np.arange(100) % 9 == 0] = 1.25

    assert ("decisions", REVIEW, None) in running().after(800, fault)


def test_more_rejects_on_the_whole_line_are_one_alarm_that_clears():
    def fault(scores):
        scores[0, np.arange(100) % 7 == 0] = 5

    line = running()
    assert ("decisions", REJECT, None) in line.after(2000, fault)
    assert line.after(2000) == set()
