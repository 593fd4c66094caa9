"""Published and independently computed optima, through HTTP."""

import itertools
import json

import pytest

from tests.running import Server

NUMBERS = itertools.count()  # A second version of one name would remember the first.
BARE = {"policy": {"out_of_range": "extrapolate"}}


@pytest.fixture(scope="module")
def reference(reference_data):
    return json.loads((reference_data / "reference.json").read_text())


@pytest.fixture
def train(http, reference_data):
    def send(file, **options):
        fields = {
            name: json.dumps(value) if name in ("policy", "terms", "initial_weights") else value
            for name, value in options.items()
        }
        return http.post(
            "/train",
            data={"name": f"fit{next(NUMBERS)}", **fields},
            files={"file": (reference_data / file).read_bytes()},
        )

    return send


def assert_fit(reply, expected):
    card = reply.json()
    assert reply.status_code == 201, card
    assert card["training"]["cost"] == pytest.approx(expected["cost"], abs=1e-8)
    assert round(card["training"]["accuracy"] * card["training"]["rows"]) == expected["correct"]
    assert [card["intercept"], *card["weights"]] == pytest.approx(
        [expected["intercept"], *expected["weights"]], abs=1e-5
    )
    return card


@pytest.mark.parametrize("lambda_", ["0.01", "1", "10", "100"])
def test_microchips_at_degree_6(train, http, reference, lambda_):
    expected = reference["ex2data2"]["degree_6_by_lambda"][lambda_]
    card = assert_fit(
        train("ex2data2.txt", degree=6, scaling="none", **{"lambda": lambda_}, **BARE), expected
    )
    for part in expected.get("probabilities", []):
        answer = http.post("/predict", json={"model": card["id"], "scores": part["scores"]}).json()
        assert answer["probability"] == pytest.approx(part["p"], abs=1e-7)


def test_microchips_with_standard_scaling(train, reference):
    assert_fit(
        train("ex2data2.txt", degree=6, **{"lambda": 1}),
        reference["ex2data2"]["degree_6_lambda_1_standard_scaling"],
    )


@pytest.mark.parametrize(
    ("recipe", "converged"), [("gradient_descent_recipe", False), ("ten_term_tnc_recipe", True)]
)
def test_the_classic_recipes(train, reference, recipe, converged):
    expected = reference["ex2data2"][recipe]
    assert (
        assert_fit(train("ex2data2.txt", **expected["options"]), expected)["training"]["converged"]
        == converged
    )


@pytest.mark.parametrize("solver", ["auto", "tnc"])
def test_unscaled_exam_scores_converge(train, reference, solver):
    reply = train("ex2data1.txt", degree=1, scaling="none", solver=solver, **{"lambda": 0})
    assert assert_fit(reply, reference["ex2data1_degree_1_lambda_0"])["training"]["converged"]


@pytest.mark.parametrize("file", ["binary.csv", "binary_cr.csv"])
@pytest.mark.parametrize(
    ("kind", "options"), [("rank_numeric", {}), ("rank_categorical", {"categorical": "rank"})]
)
def test_admissions(train, reference, file, kind, options):
    reply = train(file, degree=1, scaling="none", **{"lambda": 0}, **options)
    assert_fit(reply, reference["binary_degree_1_lambda_0"][kind])


def test_a_workbook(train, reference):
    options = {"label": "default", "accept_label": "Yes", "features": "balance", "lambda": 0}
    reply = train("Default.xlsx", degree=1, scaling="none", **options)
    assert_fit(reply, reference["Default_degree_1_lambda_0_accept_Yes"]["balance"])


def test_both_wine_files_give_one_model(train):
    files = "winequality-red-semicolon.csv", "winequality-red-decimal-comma.csv"
    first, second = (train(file, label="quality", accept_label=[6, 7, 8]).json() for file in files)
    assert first["weights"] == pytest.approx(second["weights"])


def test_wafers_with_many_gaps_are_asked_about_and_then_judged_honestly(train):
    questions = train("secom_x_test.csv", label="y").json()["questions"]
    assert [question["option"] for question in questions] == ["accept_label", "policy.missing"]
    reply = train("secom_x_test.csv", label="y", accept_label=-1, policy={"missing": "impute"}).json()
    assert "do not predict" in reply.get("detail", "") or reply["validation"]["escape_rate"]["high"] > 0.9


def test_a_model_outlives_a_restart(tmp_path, reference_data):
    part, file = {"model": "chips", "scores": [0.25, 0.5]}, (reference_data / "ex2data2.txt").read_bytes()
    with Server(tmp_path / "models") as server:
        server.http.post("/train?name=chips&degree=6&lambda=1&scaling=none", files={"file": file})
    with server:
        assert server.http.post("/predict", json=part).json()["probability"] == pytest.approx(
            0.7736436642801474
        )
