"""A file's limits become the policy's; what a retrain and an export of the record make of them."""

import numpy as np
import polars as pl
import pytest

import polylogit
from polylogit.errors import InvalidInput
from polylogit.operations.operations import Operations
from polylogit.schemas.history import PublishOptions
from polylogit.schemas.options import TrainOptions
from polylogit.schemas.policy import PolicyChange
from polylogit.settings import Settings
from polylogit.store.store import Store
from tests.tables.training.logs import LIMIT, QUICK, datalog, escapes, frame_of, full_lot


def test_no_part_outside_the_file_s_limits_is_accepted(tmp_path):
    scores, good = full_lot(2000, 0, tests=20)
    model = polylogit.train(datalog(tmp_path / "log.csv", scores, good, [LIMIT] * 20))
    assert model.card.policy.limits == {f"t{test}": (None, LIMIT) for test in range(20)}
    assert escapes(model, *full_lot(5000, 1, tests=20)) == 0


def test_a_limit_that_was_not_in_force_or_cannot_be_read_is_listed_and_not_taken(tmp_path):
    log = datalog(tmp_path / "log.csv", *full_lot(1000, 0, tests=4), [LIMIT, 1.5, "TBD", LIMIT])
    card = polylogit.train(log, **QUICK).card
    assert (list(card.policy.limits), set(card.limits_not_taken)) == (["t0", "t3"], {"t1", "t2"})
    replaced = polylogit.train(log, policy={"limits": {"t1": [None, 3]}}, **QUICK).card
    assert replaced.policy.limits == {"t1": (None, 3)}


class Line:
    """One name in a store, on which every write goes live."""

    def __init__(self, folder):
        self.folder, self.write = folder, PublishOptions(promote=True, force=True)
        self.operations = Operations(Store(Settings(models_dir=folder / "models")))

    def learn(self, source, **options):
        checked = TrainOptions.check(QUICK | options | {"name": "line"})
        return *self.operations.learn(source, None, checked, lambda _: None), checked

    def train(self, source, **options):
        return self.operations.add_trained(*self.learn(source, **options), self.write)

    def log(self, *highs):
        return datalog(self.folder / "log.csv", *full_lot(1000, 0, tests=3), highs)

    def limit(self, **highs):
        limits = {name: (None, high) for name, high in highs.items()}
        self.operations.change_policy("line", PolicyChange.check({"limits": limits}), self.write)


def highs_of(card):
    return {name: high for name, (_, high) in card.policy.limits.items()}


def test_on_a_retrain_a_file_moves_its_own_limits_but_never_a_person_s(tmp_path):
    line = Line(tmp_path)
    line.train(line.log(2.4, 2.4, 2.4))
    line.limit(t0=2.4, t1=2.6)
    assert highs_of(line.train(line.log(2.6, 2.6, 2.6))) == {"t0": 2.6, "t1": 2.6}
    card = line.train(line.log(2.5, 2.5, 2.5))
    assert (highs_of(card), list(card.limits_not_taken)) == ({"t0": 2.5, "t1": 2.6}, ["t1", "t2"])
    assert highs_of(line.train(frame_of(*full_lot(1000, 1, tests=3)))) == highs_of(card)


def test_a_limit_that_a_person_sets_during_a_training_joins_the_file_s(tmp_path):
    line = Line(tmp_path)
    line.train(frame_of(*full_lot(1000, 1, tests=3)))
    learnt = line.learn(line.log(2.4, 2.4, 2.4))
    line.limit(t1=2.0)
    assert highs_of(line.operations.add_trained(*learnt, line.write)) == {"t0": 2.4, "t1": 2.0, "t2": 2.4}


def test_a_retrain_remembers_the_identifier_the_optional_features_and_the_bookkeeping(tmp_path):
    line, (scores, good) = Line(tmp_path), full_lot(1000, 0, tests=3)
    scores[:700, 2] = np.nan
    frame = frame_of(scores, good, tag=np.random.default_rng(0).normal(size=1000), t_time=scores[:, 0] ** 2)
    line.train(frame, id="tag", optional="t2")
    card = line.train(frame)
    assert (card.id_column, card.optional, card.features) == ("tag", ["t2"], ["t0", "t1", "t2"])


def export_of(scores, good, known):
    """As the record writes it. Only the `known` parts have an outcome."""
    answers = {"decision": np.where(good, "accept", "reject"), "probability": good * 0.9}
    return frame_of(scores, good, id=[f"P{row}" for row in range(len(good))], **answers).select(
        pl.exclude("result"),
        time=pl.lit("2027-01-04T12:00:00Z"),
        model=pl.lit("line:1"),
        site=pl.lit(3),
        reason=pl.lit(None, pl.String),
        outcome=pl.Series(np.where(known, np.where(good, "good", "bad"), "")),
    )


def test_an_export_trains_on_its_outcomes_and_never_on_the_answers(tmp_path):
    line, (scores, good) = Line(tmp_path), full_lot(1000, 0, tests=3)
    line.train(frame_of(*full_lot(1000, 1, tests=3)))
    card = line.train(export_of(scores, good, np.arange(1000) >= 100), keep="probability")
    assert (card.label, card.features, card.training.rows) == ("outcome", ["t0", "t1", "t2"], 900)


def test_an_export_without_the_rejected_parts_outcomes_needs_other_files(tmp_path):
    (scores, good), (earlier, passed) = full_lot(1000, 0, tests=3), full_lot(500, 1, tests=3)
    export_of(scores, good, known=good).write_csv(tmp_path / "export.csv")
    with pytest.raises(InvalidInput, match=f"0 of the {(~good).sum()} rejected parts"):
        polylogit.train(tmp_path / "export.csv")
    frame_of(earlier, passed).write_csv(tmp_path / "history.csv")
    training = polylogit.train([tmp_path / "export.csv", tmp_path / "history.csv"], **QUICK).card.training
    assert (training.rows, training.accepted) == (good.sum() + 500, good.sum() + passed.sum())


def test_an_export_s_parts_are_known_by_the_identifier_of_the_files_beside_it(tmp_path):
    scores, good = full_lot(500, 0, tests=3)
    serials = pl.Series([f"SN{number}" for number in range(500)])
    export_of(scores, good, known=np.ones(500, bool)).with_columns(id=serials).write_csv(
        tmp_path / "export.csv"
    )
    frame_of(scores + 1e-3, good).with_columns(serial=serials).write_csv(tmp_path / "history.csv")
    card = polylogit.train([tmp_path / "history.csv", tmp_path / "export.csv"], degree=2, lambda_=1).card
    assert (card.id_column, card.training.rows, card.validation.rows) == ("serial", 1000, 500)


def test_later_verdicts_remove_no_limit(tmp_path):
    scores, good = full_lot(1000, 0, tests=3)
    log, field = datalog(tmp_path / "log.csv", scores, good, [LIMIT] * 3), tmp_path / "field.csv"
    pl.DataFrame({"part": np.arange(1000), "outcome": np.where(scores[:, 0] > -1, "good", "bad")}).write_csv(
        field
    )
    card = polylogit.train(log, verdicts=field, id="part", **QUICK).card
    assert (card.training.accepted, card.features) == ((scores[:, 0] > -1).sum(), ["t0", "t1", "t2"])
    assert highs_of(card) == dict.fromkeys(card.features, LIMIT)


def test_a_part_that_the_tester_failed_is_bad_though_no_later_test_saw_it():
    scores = np.random.default_rng(0).normal(size=(2000, 3))
    failed, returned = scores[:, 0] + scores[:, 1] > 2.2, scores[:, 2] > 1.9
    tested = pl.DataFrame(scores, ["a", "b", "c"], orient="row").with_columns(
        serial=pl.Series([f"SN{number}" for number in range(2000)]), result=np.where(failed, "FAIL", "PASS")
    )
    later = tested.select("serial", final=np.where(returned, "FAIL", "PASS")).filter(~failed)
    model = polylogit.train(tested, verdicts=later, **QUICK)
    assert (model.card.training.rows, model.card.training.accepted) == (2000, np.sum(~failed & ~returned))
    assert model.predict([1.5, 1.5, 0]).decision == "reject"
