import numpy as np
import pytest

from polylogit.core.memory_order import by_feature, extremes


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize(("features", "rows"), [(1, 9000), (2, 5001), (7, 10_000), (3000, 70), (5, 1)])
def test_either_memory_order_gives_the_same_scores_and_extremes(order, features, rows):
    scores = np.asarray(np.random.default_rng(0).normal(size=(features, rows)), order=order)
    scores[0, -1], scores[-1, 0] = np.inf, np.nan
    np.testing.assert_array_equal(by_feature(scores), scores)
    np.testing.assert_array_equal(extremes(scores), [scores.min(1), scores.max(1)])
