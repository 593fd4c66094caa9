import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from polylogit.sklearn import PolylogitClassifier
from tests.examples import oval, with_sites

REFUSED = [
    "dtype_object",
    "estimators_dtypes",
    "fit_check_is_fitted",
    "fit_idempotent",
    "fit_score_takes_y",
    "n_features_in",
    "n_features_in_after_fitting",
    "sample_weights_list",
    "supervised_y_2d",
]


def expected_failures(estimator):
    failures = {
        "check_sample_weight_equivalence_on_dense_data": "The envelope counts a weighted row as one part."
    }
    if estimator.degree is None:
        failures |= {f"check_{name}": "A search refuses labels that are random." for name in REFUSED}
    return failures


@pytest.mark.filterwarnings("ignore:invalid value encountered in cast")
@parametrize_with_checks(
    [PolylogitClassifier(degree=1, lambda_=1.0), PolylogitClassifier()],
    expected_failed_checks=expected_failures,
)
def test_scikit_learn_s_own_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("good", "bad", "options"),
    [(1, 0, {}), ("accept", "reject", {}), ("PASS", "FAIL", {}), (0, 1, {"accept_label": 0})],
)
def test_probabilities_follow_the_classes_and_only_an_accepted_part_is_good(good, bad, options):
    scores, passed = oval()
    labels = np.where(passed, good, bad)
    ours = PolylogitClassifier(degree=1, lambda_=2.0, **options).fit(scores, labels)
    theirs = make_pipeline(StandardScaler(), LogisticRegression(C=0.5, tol=1e-10)).fit(scores, labels)
    assert ours.predict_proba(scores) == pytest.approx(theirs.predict_proba(scores), abs=1e-6)
    assert ours.model_.card.labels.accept == [good]
    assert list(ours.predict([[2, 0], [200, 0], [2, np.nan]])) == [good, bad, bad]


def test_a_search_runs_on_a_frame_with_a_category():
    columns, labels = with_sites()
    frame = pd.DataFrame(columns)
    search = GridSearchCV(
        PolylogitClassifier(lambda_=1.0, validate=False), {"degree": [1, 2]}, scoring="neg_log_loss", cv=3
    )
    best = search.fit(frame, labels).best_estimator_
    assert (best.degree, list(best.model_.card.categories)) == (2, ["site"])


def test_an_array_keeps_its_width_when_a_column_is_left_out():
    scores, labels = oval(features=3)
    fitted = PolylogitClassifier(degree=2, lambda_=1.0, ignore=["x2"]).fit(scores, labels)
    expected = fitted.model_.predict(scores[:5, [0, 2]]).probability
    assert fitted.predict_proba(scores[:5])[:, 1] == pytest.approx(expected)
