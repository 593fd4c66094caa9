import numpy as np
import pytest

from polylogit.core.features.ellipsoid import ellipsoid_of


@pytest.mark.parametrize("unit", [1, 1e-60, 1e25])
def test_the_farthest_of_many_scores_is_found_in_any_unit(unit):
    scores = np.random.default_rng(0).normal(size=(30, 3000)) * unit
    ellipsoid = ellipsoid_of(scores, ())
    farthest = ellipsoid.farthest(scores - ellipsoid.centre[:, None])
    assert farthest == pytest.approx(ellipsoid.distance(scores).max(), rel=1e-12)
