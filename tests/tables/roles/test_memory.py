"""A retrain reads its table as the live version read its own."""

import numpy as np
import polars as pl
import pytest

import polylogit
from polylogit.errors import InvalidInput
from polylogit.model.training.pipeline import train_on
from polylogit.schemas.options import TrainOptions
from polylogit.schemas.policy import Policy
from polylogit.settings import Settings
from polylogit.tables.frames import table_of_frame
from polylogit.tables.training.training_data import training_data_of

FIXED = {"degree": 1, "lambda_": 1, "validate": False}
RISE, FALL, NOISE = np.random.default_rng(0).normal(0.5, 0.05, (3, 200))
GOOD = RISE - FALL < 0.013
PARTS = pl.DataFrame({"rise": RISE, "fall": FALL, "result": np.where(GOOD, "PASS", "FAIL")})
FLAGGED = PARTS.with_columns(result=~GOOD * 1)


def having(parts=PARTS, **columns):
    return parts.with_columns(pl.Series(name, np.resize(cells, 200)) for name, cells in columns.items())


def trained(parts, previous=None, labels=None, **options):
    checked = TrainOptions.check(FIXED | options)
    return train_on(parts, labels, checked, Policy(), Settings(), previous=previous).stored


def replanned(parts, previous, **options):
    return training_data_of(table_of_frame(parts), None, TrainOptions(**options), Policy(), 99, previous)


def asked(*args, **options):
    with pytest.raises(InvalidInput) as refusal:
        trained(*args, **options)
    return [question.option for question in refusal.value.questions]


def test_features_keep_their_order_and_spelling_and_new_ones_come_last():
    first = trained(PARTS)
    second = trained(PARTS.select("result", FALL="fall", Rise="rise"), first)
    assert (second.features, second.weights) == (["rise", "fall"], pytest.approx(first.weights))
    assert trained(having(new=NOISE).select("new", "fall", "rise", "result"), first).features[2] == "new"


def test_features_orders_columns_but_only_names_rows_as_lists():
    first = trained(having(noise=NOISE), ignore="noise")
    assert trained(PARTS, first, features=["fall", "rise"]).features == ["fall", "rise"]
    rows = np.column_stack([NOISE, FALL, RISE])
    second = trained(rows, first, GOOD, features=["noise", "fall", "rise"])
    assert (second.features, second.weights) == (["rise", "fall"], pytest.approx(first.weights))


def test_levels_keep_their_places_even_if_absent():
    first = trained(having(site=["m", "z"]))
    assert replanned(having(site=["Z", "a"]), first).plan.levels == {"site": ("m", "z", "a")}


def test_the_label_its_meaning_and_the_roles_carry_over():
    parts = having(FLAGGED, noise=NOISE, tray=np.arange(7), head=[1, 2], mass=[1.0, 3.0])
    options = {"ignore": "noise", "group": "tray", "categorical": "head", "sample_weight": "mass"}
    first = trained(parts, label="result", accept_label=0, **options)
    second = trained(parts, first)
    assert (second.labels.accept, second.features) == ([0], ["rise", "fall", "head"])
    assert second.weights == pytest.approx(first.weights)
    assert len(np.unique(replanned(parts, first).parts.sample(200).groups)) == 7


def test_a_role_outlasts_a_table_that_lacks_its_column():
    parts = having(noise=NOISE, tray=np.arange(7))
    second = trained(PARTS, trained(parts, ignore="noise", group="tray"))
    assert '"tray", which this table lacks' in second.warnings[0]
    third = trained(parts, second)
    assert (third.features, third.roles.group) == (["rise", "fall"], "tray")


@pytest.mark.parametrize(
    ("first", "second", "features"),
    [
        ({"ignore": "noise"}, {"ignore": "fall"}, ["rise", "noise"]),
        ({"ignore": "noise"}, {"keep": "NOISE"}, ["rise", "fall", "noise"]),
        ({"ignore": "noise"}, {"features": ["rise", "noise"]}, ["rise", "noise"]),
        ({"keep": "noise"}, {"ignore": "noise"}, ["rise", "fall"]),
        ({"sample_weight": "noise"}, {"keep": "noise"}, ["rise", "fall", "noise"]),
        ({"features": ["rise", "fall"]}, {}, ["rise", "fall"]),
        ({"features": ["rise", "fall"]}, {"ignore": "fall"}, ["rise"]),
    ],
)
def test_a_given_option_replaces_a_remembered_one(first, second, features):
    parts = having(noise=NOISE)
    assert trained(parts, trained(parts, **first), **second).features == features


def test_a_feature_keeps_its_kind_whatever_the_new_table_looks_like():
    first = trained(having(step=NOISE, site=["a", "b"]))
    second = replanned(having(step=np.arange(200), site=[1, 2]), first).plan
    assert (second.features, list(second.levels)) == (("rise", "fall", "step", "site"), ["site"])
    assert asked(having(step=["low", "high"]), first) == ["ignore"]


def test_a_format_1_version_is_remembered_from_its_card():
    parts = having(noise=NOISE, head=[1, 2])
    first = trained(parts, ignore="noise", categorical="head").model_copy(update={"roles": None})
    roles = trained(parts, first).roles
    assert (roles.ignore, roles.categorical) == (["noise"], ["head"])


def test_flags_from_elsewhere_that_may_count_the_other_way_are_asked_about():
    first = trained(FLAGGED, accept_label=0)
    assert asked(FLAGGED.with_columns(result=GOOD * 1).rename({"result": "status"}), first) == [
        "accept_label"
    ]
    assert asked(PARTS.drop("result"), first, GOOD * 1) == ["accept_label"]
    assert trained(PARTS.rename({"result": "status"}), first).labels.accept == ["PASS"]
    given = polylogit.train(PARTS.drop("result"), ~GOOD * 1, accept_label=0, **FIXED).stored
    assert trained(PARTS.drop("result"), given, ~GOOD * 1).labels.accept == [0]


def test_a_new_label_value_is_asked_about_and_an_absent_one_is_not_forgotten():
    def binned(*bad):
        return PARTS.with_columns(result=np.where(GOOD, 0, np.resize(bad, 200)))

    first = trained(binned(5, 7), label="result", accept_label=0)
    assert asked(binned(1), first) == asked(binned(5, 9), first) == ["accept_label"]
    assert trained(binned(5), first).labels.reject == [5, 7]


def test_the_former_label_does_not_become_a_feature():
    parts = having(field=np.where(RISE < 0.55, "good", "bad"))
    assert trained(parts, trained(PARTS), label="field").features == ["rise", "fall"]


def test_a_feature_keeps_its_unit():
    first = trained(having(idd=[f"{40 + score:.2f}mA" for score in NOISE]))
    second = trained(having(idd=[f"{(40 + round(score, 2)) / 1000:.5f}A" for score in NOISE]), first)
    assert (second.units, second.weights) == ({"idd": "mA"}, pytest.approx(first.weights))


def test_a_retrain_in_pieces_remembers_too(tmp_path):
    parts = having(FLAGGED, noise=NOISE, head=[1, 2], mass=[1.0, 3.0])
    first = trained(
        parts, label="result", accept_label=0, ignore="noise", categorical="head", sample_weight="mass"
    )
    for number, piece in enumerate(parts.select(parts.columns[::-1]).iter_slices(100)):
        piece.write_csv(tmp_path / f"{number}.csv")
    second = trained(str(tmp_path / "*.csv"), first)
    assert (second.features, second.roles) == (first.features, first.roles)
    assert second.weights == pytest.approx(first.weights, rel=1e-4)


def test_a_label_that_was_left_out_stays_out():
    aborted = having(result=["ABORT", *PARTS["result"][1:]])
    second = trained(PARTS, trained(aborted, reject_label="FAIL"))
    assert trained(aborted, second).training.left_out == 1
    assert trained(aborted, second, accept_label="PASS").labels.reject == ["ABORT", "FAIL"]
    assert asked(having(result=["RETEST", *PARTS["result"][1:]]), second) == ["reject_label"]
