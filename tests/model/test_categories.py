"""Categories that look like numbers."""

import numpy as np
import polars as pl
import pytest

import polylogit
from polylogit.errors import InvalidInput

LONG = "12345678901234567"
UNSEEN = "unseen_category:firmware"


def history(levels):
    random = np.random.default_rng(0)
    scores = random.normal(size=300).round(3)
    firmware = [levels[at % len(levels)] for at in range(300)]
    return {
        "vdd": scores.tolist(),
        "firmware": firmware,
        "passed": (random.logistic(size=300) < scores).tolist(),
    }


@pytest.fixture(params=["columns", "frame", "csv", "csv with decimal commas", "pieces"])
def given_as(request, tmp_path):
    def convert(columns):
        if request.param in ("columns", "frame"):
            return columns if request.param == "columns" else pl.DataFrame(columns)
        text = pl.DataFrame(columns).write_csv()
        if "commas" in request.param:
            text = text.replace(",", ";").replace(".", ",")
        (tmp_path / "parts.csv").write_text(text)
        return tmp_path / ("*.csv" if request.param == "pieces" and "passed" in columns else "parts.csv")

    return convert


def trained(source):
    return polylogit.train(source, label="passed", categorical=["firmware"], degree=1, lambda_=1)


def test_levels_that_differ_only_in_spelling_stay_apart(given_as):
    levels = ["1.1", "1.10", "2E3", "2000", LONG, LONG[:-1] + "8"]
    model = trained(given_as(history(levels)))
    assert sorted(model.card.categories["firmware"]) == sorted(levels)
    many = model.predict(given_as({"vdd": [0.5] * 6, "firmware": levels})).probability
    assert len(set(many)) == 6
    assert [model.predict([0.5, level]).probability for level in levels] == pytest.approx(many)


def test_a_spelling_that_could_be_another_level_is_unseen(given_as):
    model = trained(given_as(history(["1.1", "1.90", "2", "3E1", LONG])))
    reasons = dict.fromkeys(["1.10", "1.9", "30", LONG[:-1] + "8"], UNSEEN) | dict.fromkeys(
        ["02", "2.0", "1.90"]
    )
    parts = {"vdd": [0.5] * len(reasons), "firmware": list(reasons)}
    assert list(model.predict(given_as(parts)).reason) == list(reasons.values())
    assert {level: model.predict([0.5, level]).reason for level in reasons} == reasons
    assert model.predict([0.5, int(LONG) + 1]).reason == UNSEEN


def test_codes_that_are_too_long_for_a_number_must_be_text():
    with pytest.raises(InvalidInput, match="give them as text"):
        trained(history([int(LONG), int(LONG) + 1]))


def test_a_file_of_numbers_alone_keeps_its_level_among_files_of_text(tmp_path):
    for level in ("A", "B", "1.1", "1.10"):
        pl.DataFrame(history([level])).write_csv(tmp_path / f"{level}.csv")
    card = polylogit.train(tmp_path / "*.csv", degree=1, lambda_=1).card
    assert (card.training.rows, card.categories["firmware"]) == (1200, ["1.1", "1.10", "A", "B"])
