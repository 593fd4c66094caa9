from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from polylogit.core.dataset import Block
from polylogit.model.training.baseline import stored_baseline
from polylogit.schemas.monitoring.baseline import StoredBaseline

ODD_SCORES = {
    "normal": lambda random, rows: random.normal(size=rows),
    "constant": lambda random, rows: np.full(rows, 1.1),
    "zero": lambda random, rows: np.zeros(rows),
    "absent": lambda random, rows: np.full(rows, np.nan),
    "sparse": lambda random, rows: np.where(random.random(rows) < 0.02, 1.0, np.nan),
    "huge": lambda random, rows: random.normal(size=rows) * 1e29,
    "tiny": lambda random, rows: random.normal(size=rows) * 1e-300,
    "open": lambda random, rows: np.where(random.random(rows) < 0.3, np.inf, random.normal(size=rows)),
    "sorted": lambda random, rows: np.arange(rows) // 30.0,
}


def baseline_for(scores, sites, good, weights=None, lots=None):
    features = ["site", *(f"t{number}" for number in range(len(scores)))]
    model = SimpleNamespace(
        features=features,
        categories={"site": [str(site) for site in range(sites.max() + 1)]},
        **dict.fromkeys(("label", "roles", "id_column", "validation")),
        training=SimpleNamespace(rows=len(good)),
    )
    weights = np.ones(len(good)) if weights is None else weights
    return stored_baseline(model, Block(np.vstack([sites, *scores]), good * 2.0 - 1, weights, lots))


@given(
    kinds=st.lists(st.sampled_from(sorted(ODD_SCORES)), min_size=1, max_size=4),
    rows=st.sampled_from([2, 24, 26, 100, 400]),
    sites=st.sampled_from([1, 4, 100]),
    lots=st.sampled_from([None, 1, 3, 20, 1000]),
    bad=st.sampled_from([0, 0.03, 0.5, 1]),
    unevenness=st.sampled_from([0, 10]),
)
def test_any_training_gives_a_baseline_that_can_be_stored(kinds, rows, sites, lots, bad, unevenness):
    random = np.random.default_rng(0)
    baseline = baseline_for(
        [ODD_SCORES[kind](random, rows) for kind in kinds],
        random.integers(sites, size=rows),
        random.random(rows) >= bad,
        random.lognormal(0, unevenness, rows),
        lots and random.integers(lots, size=rows),
    )
    if baseline is not None or (rows > 24 and not unevenness):
        assert StoredBaseline.model_validate_json(baseline.model_dump_json()) == baseline


@pytest.mark.parametrize("two_testers", [False, True])
def test_the_differences_between_lots_and_sites_are_learnt(two_testers):
    random, rows = np.random.default_rng(0), np.arange(3000)
    lots = rows // 50
    sites = rows % 2 + 2 * (lots % 2 if two_testers else rows // 2 % 2)
    scores = random.normal(size=(20, 3000)) + random.normal(0, 0.5, (20, 60))[:, lots] + 0.4 * (sites % 2)
    baseline, total = baseline_for(scores, sites, rows % 30 > 0, lots=lots), 1 + 0.5**2 + 0.2**2
    assert np.mean(baseline.lot_variance[1:]) == pytest.approx(0.5**2 / total, rel=0.15)
    offsets = np.array(baseline.site_offset)[:, 1:].mean(1)
    assert offsets[1] - offsets[0] == pytest.approx(0.4 / total**0.5, abs=0.04)
    assert np.mean(baseline.interaction[1:]) == pytest.approx(two_testers * 0.5**2 / total, abs=0.03)
