import numpy as np
import pytest
from scipy.stats import zscore
from sklearn.linear_model import LogisticRegression

import polylogit


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("offset", [0, 9e3, 1e9])
def test_a_large_linear_fit_reaches_the_optimum_however_far_from_zero_the_scores_lie(order, offset):
    random = np.random.default_rng(0)
    standard = random.normal(size=(50_000, 20))
    labels = standard @ random.normal(size=20) + random.logistic(size=50_000) > -2
    scores = np.asarray((standard + offset) * 10.0 ** np.arange(-10, 10), order=order)
    card = polylogit.train(scores, labels, degree=1, lambda_=1, validate=False).card
    expected = LogisticRegression(solver="newton-cholesky", tol=1e-12).fit(zscore(standard), labels)
    assert card.weights == pytest.approx(expected.coef_[0], abs=1e-4)
    assert card.intercept == pytest.approx(expected.intercept_[0], abs=1e-4)
