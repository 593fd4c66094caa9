from threading import Barrier

import pytest

from polylogit.core.threads import side_by_side


@pytest.mark.parametrize("at_once", [1, 2, 8])
def test_every_piece_is_worked_on_once_and_reported(at_once):
    seen, told = [], []
    side_by_side(lambda: seen.append(0), seen.append, [1, 2, 3, 4], at_once, told.append)
    assert sorted(seen) == [0, 1, 2, 3, 4]
    assert told == [0.25, 0.5, 0.75, 1]


def test_the_pieces_do_not_wait_for_the_first_task():
    both, arrivals = Barrier(2, timeout=30), []

    def meet(*_):
        arrivals.append(both.wait())

    side_by_side(meet, meet, [1], 2, lambda fraction: None)
    assert sorted(arrivals) == [0, 1]


@pytest.mark.parametrize("at_once", [1, 2])
def test_the_first_tasks_error_is_raised_even_if_the_pieces_fail_too(at_once):
    with pytest.raises(ZeroDivisionError):
        side_by_side(lambda: 1 / 0, int, ["a", "b", "c"], at_once, lambda fraction: None)
