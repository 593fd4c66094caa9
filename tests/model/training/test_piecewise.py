import numpy as np
import polars as pl
import pytest
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score

import polylogit
from polylogit.errors import UntrustedFit
from tests.examples import oval
from tests.model.lines import BARE, blended_model, mixed_line, mixed_model, windows

QUICK = {"policy": BARE, "validate": False}


def regret(model, rows=20_000):
    """The log-loss on fresh parts, over that of the true probabilities."""
    columns, labels, truth = mixed_line(rows, seed=9)
    return log_loss(labels, model.predict(columns).probability) / log_loss(labels, truth)


def test_a_window_a_log_normal_current_and_one_site_s_limit_take_a_few_terms():
    card = mixed_model().card
    assert (card.basis, list(card.transforms)) == ("piecewise", ["leak (A)"])
    assert len(card.terms) == len(card.weights) < 15
    assert regret(mixed_model()) < 1.1
    polynomial = polylogit.train(*mixed_line(5000)[:2], basis="polynomial", **QUICK)
    assert regret(polynomial) > 1.3


def test_a_smooth_boundary_keeps_its_polynomial_unless_piecewise_is_asked_for():
    card = polylogit.train(*oval(3000), **QUICK).card
    assert (card.basis, card.degree) == ("polynomial", 2)
    assert polylogit.train(*oval(3000), basis="piecewise", **QUICK).card.basis == "piecewise"


@pytest.mark.parametrize("given", [{"lambda_": 1}, {"scaling": "none"}, {"solver": "tnc"}, {"degree": 2}])
def test_an_option_of_the_polynomial_asks_for_one(given):
    columns, labels, _ = mixed_line(400)
    columns = {"vdd": (columns["vdd"] - 1.8) / 0.03, "leak": columns["leak (A)"] * 1e8}
    auto, polynomial = (
        polylogit.train(columns, labels, basis=basis, **given, **QUICK).card
        for basis in ("auto", "polynomial")
    )
    assert (auto.basis, auto.weights) == ("polynomial", polynomial.weights)


@pytest.mark.parametrize("solver", ["auto", "tnc"])
def test_piecewise_weights_are_the_optimum_at_a_given_lambda(solver):
    columns, labels, _ = mixed_line(3000)
    model = polylogit.train(columns, labels, basis="piecewise", lambda_=2, solver=solver, **QUICK)
    terms = model.predictor.polynomial.expand(model.read(columns).scores)[1:].T
    oracle = LogisticRegression(C=1 / 2, solver="newton-cholesky", tol=1e-12).fit(terms, labels)
    assert model.card.weights == pytest.approx(oracle.coef_[0], abs=1e-3)


def test_one_part_a_few_and_many_get_the_same_answers():
    model = mixed_model()
    scores = model.read(mixed_line(3000, seed=3)[0]).scores
    many = model.decide(scores).probability
    assert model.decide(scores[:, :20]).probability == pytest.approx(many[:20], rel=1e-10)
    assert [model.decide(scores[:, [row]]).probability[0] for row in range(50)] == pytest.approx(many[:50])


def test_contributions_add_up_and_a_feature_without_a_term_has_none():
    answer = mixed_model().predict(mixed_line(100, seed=4)[0], explain=True)
    totals = [
        base + sum(shares.values())
        for base, shares in zip(answer.baseline, answer.contributions, strict=True)
    ]
    assert expit(totals) == pytest.approx(answer.probability)
    assert {shares["spare5"] for shares in answer.contributions} == {0}


def test_a_blend_s_intervals_are_about_those_of_a_fit_on_its_terms():
    model, scores, _ = blended_model()
    assert "blend" in model.card.search.reason.split(" is ")[-1]
    scores = scores[model.predict(scores).probability < 1]
    answer = model.predict(scores, explain=True)
    terms, p = model.predictor.polynomial.expand(scores.T), answer.probability
    covariance = np.linalg.inv((terms * p * (1 - p)) @ terms.T + 0.1 * np.eye(len(terms)))
    wald = 2 * 1.96 * np.sqrt(np.einsum("ij,ij->j", terms, covariance @ terms))
    assert 0.6 < np.median(np.diff(logit(answer.interval))[:, 0] / wald) < 1.2


def test_a_blend_s_card_tells_its_own_accuracy_and_cost():
    model, scores, labels = blended_model()
    probability, training = model.predict(scores).probability, model.card.training
    assert training.accuracy == pytest.approx(np.mean((probability >= 0.5) == labels))
    assert 1 < training.cost / log_loss(labels, probability) < 1.05


def test_a_piecewise_model_is_drawn():
    assert b'id="boundary"' in mixed_model().plot(x="vdd", y="leak (A)")


def test_gaps_are_filled_before_a_transform():
    columns, labels, _ = mixed_line(5000)
    columns["leak (A)"][::50] = np.nan
    model = polylogit.train(columns, labels, policy=BARE | {"missing": "impute"})
    part = {name: values[0] for name, values in columns.items()}
    median = np.nanmedian(columns["leak (A)"])
    assert (model.card.training.rows, model.card.basis) == (5000, "piecewise")
    assert model.predict(part).probability == pytest.approx(
        model.predict(part | {"leak (A)": median}).probability, 0.01
    )
    assert regret(model) < 1.15


def test_weights_undo_a_thinning_of_the_good_parts():
    columns, labels, _ = mixed_line(15_000)
    frame = pl.DataFrame(columns | {"passed": labels, "count": np.where(labels, 4000.0, 1000.0)})
    thinned = frame.filter(~labels | (np.arange(len(labels)) % 4 == 0))
    assert regret(polylogit.train(thinned, label="passed", sample_weight="count", **QUICK)) < 1.1


def test_rows_of_one_group_do_not_buy_terms_as_if_they_were_independent():
    scores, labels = windows(2000, 40, [3])
    rows = np.arange(2000).repeat(4)
    retested = scores[rows] + 0.01 * np.random.default_rng(1).normal(size=(len(rows), 40))
    assert len(polylogit.train(retested, labels[rows], group=rows, **QUICK).card.terms) < 6


def test_files_in_pieces_give_as_good_a_model(tmp_path):
    columns, labels, _ = mixed_line(45_000)
    for number, piece in enumerate(pl.DataFrame(columns | {"passed": labels}).iter_slices(15_000)):
        piece.write_parquet(tmp_path / f"{number}.parquet")
    assert regret(polylogit.train(tmp_path / "*.parquet", **QUICK)) < 1.06


def test_a_dask_frame_gives_as_good_a_model():
    import dask
    import dask.dataframe

    columns, labels, _ = mixed_line(45_000)
    frame = dask.dataframe.from_dict(columns | {"passed": labels}, npartitions=3)
    assert regret(polylogit.train(frame, **QUICK)) < 1.06


def test_one_stray_good_part_does_not_open_a_round_window():
    def draw(seed):
        random = np.random.default_rng(seed)
        z = random.normal(size=(60_000, 2))
        return z * [0.03, 3] + [1.8, 42], random.random(len(z)) < expit(3 * (6 - np.square(z).sum(1)))

    (scores, labels), (fresh, good) = draw(0), draw(1)
    clean, strayed = (
        np.mean(polylogit.train(*parts, **QUICK).predict(fresh[~good]).probability > 0.5)
        for parts in ((scores, labels), (np.vstack([scores, [18, 42]]), np.append(labels, True)))
    )
    assert strayed == pytest.approx(clean, abs=0.01)


@pytest.mark.parametrize("tests", [30, 60])
def test_a_window_on_every_test_is_learnt(tests):
    scores = np.random.default_rng(0).normal(size=(20_000, tests))
    good = np.abs(scores).max(1) < np.quantile(np.abs(scores).max(1), 0.95)
    model = polylogit.train(scores[:10_000], good[:10_000], **QUICK)
    assert roc_auc_score(good[10_000:], model.predict(scores[10_000:]).probability) > 0.98


def test_three_tests_among_300_at_a_high_yield_are_found_as_well_as_by_an_l1_penalty():
    random = np.random.default_rng(0)
    scores = random.normal(size=(60_000, 300))
    good = random.random(len(scores)) < expit(11.3 - 2.3 * scores[:, :3].sum(1))
    known, fresh = slice(10_000), slice(10_000, None)

    def escapes_at_1_percent_overkill(merit):
        return np.mean(merit[~good[fresh]] > np.quantile(merit[good[fresh]], 0.01))

    lasso = LogisticRegression(l1_ratio=1, C=0.1, solver="liblinear", intercept_scaling=10, random_state=0)
    theirs = lasso.fit(scores[known], good[known]).decision_function(scores[fresh])
    ours = polylogit.train(scores[known], good[known], **QUICK).predict(scores[fresh]).probability
    assert escapes_at_1_percent_overkill(ours) <= escapes_at_1_percent_overkill(theirs) + 0.01


def test_2000_columns_are_searched_without_a_fit_of_them_all():
    scores, labels = windows(3000, 2000, [7, 1500])
    card = polylogit.train(scores, labels, **QUICK).card
    assert set(list(card.importance)[:2]) == {"x8", "x1501"}
    assert max(candidate.terms for candidate in card.search.candidates) < 50
    with pytest.raises(UntrustedFit, match="do not predict"):
        polylogit.train(scores, np.random.default_rng(1).permutation(labels), **QUICK)


def odd_column(random, rows):
    return [
        random.normal(size=rows),
        np.ones(rows),
        random.integers(0, 2, rows) * 3.3,
        random.integers(0, 4, rows),
        1e-12 * np.exp(random.normal(size=rows)),
        np.r_[-5, np.ones(rows - 2), 9],
        random.standard_t(2, rows),
        (random.random(rows) < 0.05) * random.random(rows),
        1e9 + random.normal(size=rows),
    ][random.integers(9)]


@pytest.mark.parametrize("seed", range(25))
def test_odd_columns_give_a_model_that_can_be_stored(seed, tmp_path):
    random = np.random.default_rng(seed)
    rows = int(random.choice([120, 600]))
    columns = [random.normal(size=rows), *(odd_column(random, rows) for _ in range(random.integers(1, 6)))]
    scores = np.transpose([*columns, columns[-1]])
    labels = (columns[0] > -1) & (columns[1] <= np.quantile(columns[1], 0.9))
    polylogit.train(scores, labels, basis="piecewise", policy=BARE).save(tmp_path / "model.json")
    assert polylogit.load(tmp_path / "model.json").evaluate(scores, labels).accuracy > 0.85


def test_a_level_that_only_parts_beyond_a_limit_had_is_not_accepted():
    columns, labels, _ = mixed_line(1500)
    columns["site"][:20], columns["vdd"][:20], labels[:20] = ["annex"] * 20, 3.0, False
    model = polylogit.train(columns, labels, policy={"limits": {"vdd": [1.7, 1.9]}})
    part = dict.fromkeys(columns, 0.0) | {"vdd": 1.8, "leak (A)": 1e-9, "max": -5}
    answers = [model.predict(part | {"site": site}) for site in ("annex", "east", "west")]
    assert [answer.reason for answer in answers] == ["unseen_category:site", None, None]
    assert model.predict(part | {"site": "east", "max": -3}).decision == "reject"
