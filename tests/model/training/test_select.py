import numpy as np
import polars as pl
import pytest

import polylogit
from polylogit.errors import InvalidInput
from polylogit.model.training.pipeline import train_on
from polylogit.schemas.options import TrainOptions
from polylogit.schemas.policy import Policy
from polylogit.settings import Settings
from tests.examples import with_sites
from tests.model.lines import mixed_line, windows

WINDOWED = [3, 17, 20, 41, 58]
NAMES = [f"x{place + 1}" for place in WINDOWED]


@pytest.fixture(scope="module")
def line():
    return windows(4000, 60, WINDOWED)


def test_select_finds_the_tests_with_a_window_and_needs_no_others(line):
    model = polylogit.train(*line, select=5, validate=False)
    card, (fresh, labels) = model.card, windows(5000, 60, WINDOWED, seed=1)
    assert card.features == NAMES
    assert set(card.ignored) == set(card.roles.ignore) == {f"x{n}" for n in range(1, 61)} - set(NAMES)
    assert set(card.ignored.values()) == {"left out by select"}
    assert model.evaluate(fresh[:, WINDOWED], labels).auc > 0.95


def test_features_with_a_limit_stay_in_their_place_and_are_not_counted(line):
    policy = {"limits": {"X10": [-9, 9], "x4": [-9, None]}}
    card = polylogit.train(*line, select=4, policy=policy, validate=False).card
    assert card.features == ["x4", "x10", *NAMES[1:]]


def test_the_card_tells_what_dropping_tests_costs_in_escapes(line):
    model = polylogit.train(*line, select=2, policy={"threshold": 0.5})
    selection, (fresh, labels) = model.card.selection, windows(20_000, 60, WINDOWED, seed=1)
    true = model.evaluate(
        dict(zip([f"x{n}" for n in range(1, 61)], fresh.T, strict=True)), labels
    ).escape_rate
    assert selection.with_selected.escape_rate == model.card.validation.escape_rate
    assert selection.with_selected.escape_rate.low < true.value < selection.with_selected.escape_rate.high
    assert selection.with_all.escape_rate.high < 0.4 < 0.6 < true.value
    assert "2 of the 60 features" in selection.summary


def test_a_category_is_one_feature_and_a_given_degree_fits_those_kept():
    card = polylogit.train(*mixed_line(4000)[:2], select=4, degree=2, lambda_=1).card
    assert (card.features, card.basis, card.degree) == (["vdd", "leak (A)", "site", "max"], "polynomial", 2)
    assert polylogit.train(*with_sites(), select=2).card.categories == {}


def test_selecting_among_coin_flips_does_not_flatter_the_card():
    random = np.random.default_rng(0)
    scores, labels = random.normal(size=(90, 300)), random.random(90) < 0.5
    assert polylogit.train(scores, labels, select=8, degree=1, lambda_=1).card.validation.auc < 0.65


def test_selecting_in_pieces(line, tmp_path):
    frame = pl.DataFrame(line[0], [f"x{n}" for n in range(1, 61)], orient="row").with_columns(passed=line[1])
    for number, piece in enumerate(frame.iter_slices(2000)):
        piece.write_parquet(tmp_path / f"{number}.parquet")
    assert polylogit.train(tmp_path / "*.parquet", select=5, validate=False).card.features == NAMES


def test_a_retrain_remembers_what_select_left_out_unless_it_selects_again(line):
    def retrain(previous, **options):
        given = TrainOptions.check(options | {"validate": False})
        return train_on(columns, line[1], given, Policy(), Settings(), previous=previous.stored)

    columns = dict(zip([f"x{n}" for n in range(1, 61)], line[0].T, strict=True))
    first = polylogit.train(columns, line[1], select=2, validate=False)
    second = retrain(first)
    assert (second.card.features, second.card.ignored) == (first.card.features, first.card.ignored)
    assert set(retrain(second, select=5).card.features) == set(NAMES)


@pytest.mark.parametrize(
    "options",
    [
        {"select": 1, "terms": [{"a": 1}]},
        {"basis": "piecewise", "degree": 2},
        {"basis": "piecewise", "scaling": "none"},
    ],
)
def test_contradictions_are_refused(options):
    with pytest.raises(InvalidInput, match=list(options)[1]):
        polylogit.train(*with_sites(), **options)
