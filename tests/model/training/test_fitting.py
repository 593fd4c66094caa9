import pickle
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

import polylogit
from polylogit.core.solvers.newton import MAX_STEPS
from polylogit.errors import InvalidInput, UntrustedFit
from tests.examples import QUARTERS, oval


def peer_optimum(scores, labels, degree, lambda_, weights=None):
    scaled = StandardScaler().fit(scores, sample_weight=weights).transform(scores)
    terms = PolynomialFeatures(degree, include_bias=False).fit_transform(scaled)
    peer = LogisticRegression(C=1 / lambda_, solver="newton-cholesky", tol=1e-12, max_iter=300)
    peer.fit(terms, labels, sample_weight=weights)
    rows = len(labels) if weights is None else weights.sum()
    loss = np.average(np.logaddexp(0, (1 - 2 * labels) * peer.decision_function(terms)), weights=weights)
    return loss + lambda_ / (2 * rows) * np.square(peer.coef_).sum(), peer.coef_[0]


def quarters(**changes):
    return polylogit.train(**QUARTERS | changes)


@given(st.integers(1, 4), st.integers(1, 4), st.floats(0.05, 50), st.booleans(), st.integers(0, 1000))
def test_the_optimum_is_that_of_scikit_learn(features, degree, lambda_, weighted, seed):
    scores, labels = oval(200, features, seed)
    weights = np.random.default_rng(seed).uniform(0.2, 3, 200) if weighted else None
    options = {"degree": degree, "lambda_": lambda_, "sample_weight": weights, "validate": False}
    card = polylogit.train(scores, labels, **options).card
    cost, expected = peer_optimum(scores, labels, degree, lambda_, weights)
    assert card.training.cost == pytest.approx(cost, abs=1e-10)
    assert card.weights == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(("rows", "features", "degree"), [(60_000, 2, 6), (40_000, 20, 1), (20_000, 6, 3)])
@pytest.mark.parametrize("order", ["drawn", "by label"])
def test_many_rows_reach_the_same_optimum(rows, features, degree, order):
    scores, labels = oval(rows, features)
    if order == "by label":
        scores, labels = scores[np.argsort(labels)], np.sort(labels)
    card = polylogit.train(scores, labels, degree=degree, lambda_=1, validate=False).card
    assert card.training.cost == pytest.approx(peer_optimum(scores, labels, degree, 1)[0], abs=1e-9)


def test_a_million_rows_at_degree_6_take_under_100_mb():
    scores, labels = oval(1_000_000)
    tracemalloc.start()
    polylogit.train(scores, labels, degree=6, lambda_=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6


def test_a_weight_of_three_is_three_copies():
    scores, labels = oval(60)
    copies = np.arange(60) % 4
    weighted = polylogit.train(scores, labels, degree=3, lambda_=1, sample_weight=copies).card
    repeated = polylogit.train(scores.repeat(copies, 0), labels.repeat(copies), degree=3, lambda_=1).card
    assert weighted.weights == pytest.approx(repeated.weights)
    assert weighted.training.cost == pytest.approx(repeated.training.cost)


@pytest.mark.parametrize(("stretch", "offset"), [(1, 1.7e9), (1e-9, 0)])
def test_the_units_of_a_score_do_not_matter(stretch, offset):
    scores = np.array(QUARTERS["scores"]) * stretch + offset
    assert quarters(scores=scores).predict(scores[3:5]).probability == pytest.approx([0.25, 0.75])


@pytest.mark.parametrize(("bad", "good"), [(False, True), ("fail", "PASS"), ("0", "1.0")])
@pytest.mark.parametrize("step", [1, -1])
def test_labels_mean_the_same_in_any_spelling_and_order(bad, good, step):
    labels = [good if label else bad for label in QUARTERS["labels"]]
    model = quarters(scores=QUARTERS["scores"][::step], labels=labels[::step])
    assert model.predict([1]).probability == pytest.approx(0.75)


@pytest.mark.parametrize("solver", ["auto", "tnc"])
def test_duplicate_and_collinear_terms_are_no_error(solver):
    scores = [[x, 2 * x] for (x,) in QUARTERS["scores"]]
    terms = [{"x1": 1}, {"x1": 1}, {"x2": 1}, {"x1": 1, "x2": 2}, {"x1": 1, "x2": 2}]
    model = quarters(scores=scores, degree="auto", terms=terms, solver=solver)
    assert model.predict([[0, 0], [1, 2]]).probability == pytest.approx([0.25, 0.75], abs=1e-6)


def test_a_constant_column_has_no_terms_and_any_other_value_is_out_of_range():
    model = quarters(scores=[[x, 5] for (x,) in QUARTERS["scores"]])
    assert model.card.terms == [{"x1": 1}]
    assert list(model.predict([[1, 5], [1, 5.001]]).reason) == [None, "out_of_range:x2"]


@pytest.mark.parametrize("middle", [2, 1])
@pytest.mark.parametrize("solver", ["auto", "tnc"])
def test_separated_classes_are_refused_at_lambda_0(middle, solver):
    with pytest.raises(UntrustedFit, match=r"separated.*lambda above 0"):
        quarters(scores=[[0], [1], [middle], [3]], labels=[0, 0, 1, 1], solver=solver)


def test_one_class_is_refused():
    with pytest.raises(UntrustedFit, match="8 good and 0 bad"):
        quarters(labels=[1] * 8)


def test_divergence_is_refused():
    with pytest.raises(UntrustedFit, match=r"diverged.*learning_rate"):
        quarters(solver="gradient_descent", learning_rate=1000)


def test_a_fit_that_rounding_defeats_is_refused_and_not_called_converged():
    with pytest.raises(UntrustedFit, match=r'did not converge.*scaling "standard"'):
        quarters(scores=np.array(QUARTERS["scores"]) + 1.7e9, scaling="none")


@pytest.mark.parametrize(("iterations", "converged"), [(3, False), (500, True)])
def test_gradient_descent_runs_as_asked_and_says_whether_it_converged(iterations, converged):
    training = quarters(solver="gradient_descent", learning_rate=1, iterations=iterations).card.training
    assert (training.iterations, training.converged) == (iterations, converged)


def test_too_many_terms_are_refused_with_their_count():
    with pytest.raises(InvalidInput, match="10,272,278,169 terms, and the limit is 5,000"):
        polylogit.train(*oval(50, 40), degree=10)


def test_accuracy_and_log_loss_are_those_of_the_bare_model():
    scores, labels = oval()
    model = polylogit.train(scores, labels, degree=2, lambda_=0, policy={"threshold": 0.9})
    probability = model.predict(scores).probability
    assert model.card.training.accuracy == pytest.approx(np.mean((probability >= 0.5) == labels))
    assert model.card.training.cost == pytest.approx(log_loss(labels, probability))


@pytest.mark.parametrize("offset", [1e4, 1e6, 1e8])
def test_a_term_that_rounding_hides_is_not_passed_off_as_fitted(offset):
    scores, labels = oval(300, 1)
    with pytest.raises(UntrustedFit, match='scaling "standard"'):
        polylogit.train(scores + offset, labels, degree=2, lambda_=0, scaling="none")


def test_heavy_tails_are_not_taken_for_separation():
    random = np.random.default_rng(0)
    scores = random.standard_t(3, (10_000, 2))
    labels = random.logistic(size=10_000) < 3 - np.square(scores).sum(1)
    assert polylogit.train(scores, labels, degree=6, lambda_=0, validate=False).card.training.converged


@pytest.mark.parametrize(
    ("features", "degree", "far_parts", "distance", "lambda_", "weight", "seed"),
    [
        (1, 8, 1, 30, 1, 1, 0),
        (1, 8, 1, 30, 1, 1, 1),
        (1, 6, 1, 30, 1, 1, 3),
        (1, 6, 5, 100, 1e-6, 1, 7),
        (1, 6, 5, 100, 1, 1e6, 7),
        (1, 5, 40, 100, 1e-6, 1, 0),
        (2, 7, 5, 30, 0, 1, 15),
    ],
)
@pytest.mark.filterwarnings("ignore")  # the peer's, about these terms
def test_far_out_parts_do_not_stop_the_solver_short(
    features, degree, far_parts, distance, lambda_, weight, seed
):
    """The optimum of the other parts is a point that the solver must at least match."""
    random = np.random.default_rng(seed)
    scores = random.normal(size=(4000, features))
    scores[:far_parts] += distance
    labels = random.logistic(size=4000) < 1 - scores[:, 0] ** 2
    variables = StandardScaler().fit_transform(scores) if lambda_ else scores
    terms = PolynomialFeatures(degree, include_bias=False).fit_transform(variables)
    peer = LogisticRegression(C=weight / lambda_ if lambda_ else np.inf, solver="newton-cholesky", tol=1e-12)
    peer.fit(terms[far_parts:], labels[far_parts:])
    losses = np.logaddexp(0, (1 - 2 * labels) * peer.decision_function(terms))
    matched = losses.mean() + lambda_ / weight * np.square(peer.coef_).sum() / 8000
    options = {
        "degree": degree,
        "lambda_": lambda_,
        "sample_weight": np.full(4000, weight),
        "validate": False,
    }
    assert polylogit.train(scores, labels, **options).card.training.cost < matched + 1e-9 < 0.6


def test_long_tails_at_a_high_degree_take_under_half_of_the_steps_allowed():
    random = np.random.default_rng(1)
    scores = np.exp(0.8 * random.normal(size=(3000, 2)))
    labels = random.logistic(size=3000) < 6 - 2 * np.square(scores).sum(1).clip(0, 30)
    training = polylogit.train(scores, labels, degree=8, lambda_=1, validate=False).card.training
    assert training.iterations < MAX_STEPS / 2


@pytest.mark.parametrize(
    ("kinship", "unit", "scaling"), [(0.999, 1, "standard"), (0, 1e-12, "none"), (0, 1e12, "none")]
)
def test_terms_that_single_precision_cannot_hold_reach_the_optimum(kinship, unit, scaling):
    """Without a penalty, no linear change of the scores changes the optimum's cost."""
    random = np.random.default_rng(0)
    scores = random.uniform(-1, 1, (30_000, 3))
    labels = (random.logistic(size=30_000) < 2 - 3 * np.square(scores).sum(1)).astype(int)
    changed = (scores * (1 - kinship) ** 0.5 + scores[:, :1] * kinship) * unit
    model = polylogit.train(changed, labels, degree=3, lambda_=0, scaling=scaling, validate=False)
    assert model.card.training.cost == pytest.approx(peer_optimum(scores, labels, 3, 1e-12)[0], abs=1e-9)


@pytest.mark.parametrize("degree", [2, 3])
@pytest.mark.parametrize("seed", range(10))
def test_classes_that_mix_at_one_value_only_are_separated(seed, degree):
    random = np.random.default_rng(seed)
    scores = np.round(3 * random.normal(size=(400, 1)))
    labels = np.where(scores[:, 0] == 0, random.random(400) < 0.5, scores[:, 0] > 0)
    with pytest.raises(UntrustedFit, match="separated"):
        polylogit.train(scores, labels, degree=degree, lambda_=0)


@pytest.mark.parametrize(("offset", "order"), [(0, "C"), (9000, "C"), (9000, "F"), (1e8, "C")])
def test_many_scores_at_degree_1_reach_the_optimum_wherever_they_lie(offset, order):
    random = np.random.default_rng(0)
    scores = random.normal(size=(80_000, 40))
    labels = (random.logistic(size=80_000) < 1 + scores[:, :5].sum(1)).astype(int)
    scores[:, 7] = 3
    moved = np.asarray((scores + offset) * np.logspace(-6, 6, 40), order=order)
    model = polylogit.train(moved, labels, degree=1, lambda_=1, validate=False)
    assert model.card.training.cost == pytest.approx(peer_optimum(scores, labels, 1, 1)[0], abs=1e-9)
    assert model.predict(moved).probability.mean() == pytest.approx(labels.mean(), abs=1e-5)


def test_a_level_of_one_class_is_separation():
    scores, labels = oval(20_000)
    site = np.zeros(20_000)
    site[np.flatnonzero(labels)[:2]] = 1
    with pytest.raises(UntrustedFit, match="separated"):
        polylogit.train(np.column_stack([scores, site]), labels, degree=4, lambda_=0, categorical=["x3"])


@pytest.mark.parametrize(("features", "intercept"), [(3, 0), (40, 8)])
def test_intervals_from_many_rows_are_close_to_those_of_the_whole_hessian(features, intercept):
    random = np.random.default_rng(0)
    scores = random.normal(size=(60_000, features))
    labels = random.logistic(size=60_000) < intercept + 3 * scores[:, 0]
    model = polylogit.train(scores, labels, degree=1, lambda_=0, validate=False)
    terms, probability = np.column_stack([np.ones(60_000), scores]), model.predict(scores).probability
    hessian = terms.T * (probability * (1 - probability)) @ terms
    errors = np.sqrt(np.einsum("ij,ji->i", terms[:50], np.linalg.solve(hessian, terms[:50].T)))
    widths = np.diff(logit(model.predict(scores[:50], explain=True).interval))[:, 0]
    assert widths == pytest.approx(2 * 1.96 * errors, rel=0.06)


def test_a_model_without_validation_is_saved_with_the_monitors_baseline(tmp_path):
    scores = np.random.default_rng(0).normal(size=(200, 2))
    model = polylogit.train(scores, scores[:, 0] > 0, degree=1, lambda_=1, validate=False)
    scores[:] = 0
    pickle.loads(pickle.dumps(model)).save(tmp_path / "model.json")
    baseline = polylogit.load(tmp_path / "model.json").stored.baseline
    assert baseline.readings == [200, 200]
    assert baseline.scale == pytest.approx([1, 1], abs=0.2)
