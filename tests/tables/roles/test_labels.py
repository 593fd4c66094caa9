import pickle
import re

import pytest

from polylogit.errors import InvalidInput
from polylogit.schemas.card import LabelValues
from polylogit.schemas.options import LabelOptions
from polylogit.tables.roles.labels import BAD, GOOD, NEITHER, UNLABELLED, label_map_of
from polylogit.tables.values import column_of


def settle(values, name="labels", known=None, **options):
    column = column_of(name, values)
    return label_map_of(column, LabelOptions(**options), in_table=name != "labels", known=known)


def codes(values, *args, **options):
    return settle(values, *args, **options).read(column_of("labels", values)).tolist()


def questions(values, *args, **options):
    with pytest.raises(InvalidInput) as refusal:
        settle(values, *args, **options)
    return {question.option: question for question in refusal.value.questions}


@pytest.mark.parametrize(
    ("accept", "reject"),
    [(1, 0), ("1.0", 0), (True, False), ("TRUE", "False"), ("Accepted", "reject"), ("PASS", "failed"),
     ("good", "BAD"), ("OK", "NOK"), ("ok", "NG"), ("Go", "No-Go")],
)  # fmt: skip
def test_understood_pairs_need_no_option(accept, reject):
    assert codes([reject, accept, None, accept]) == [BAD, GOOD, UNLABELLED, GOOD]


def test_the_card_gets_labels_as_they_were_written():
    assert repr(settle([1.0, 0.0]).values.accept) == "[1]"
    assert settle([True, False]).values.reject[0] is False
    assert settle(["PASS", "Fail"]).values.reject == ["Fail"]


@pytest.mark.parametrize("values", [[-1, 1], [1, 2], ["yes", "no"], ["P", "F"], [3, 4, 5], ["PASS", "NG"]])
def test_other_values_are_asked_about_with_their_counts(values):
    choices = questions(values * 3)["accept_label"].choices
    assert {choice.value: choice.count for choice in choices} == dict.fromkeys(values, 3)


@pytest.mark.parametrize("name", ["Machine failure", "defect", "is_bad", "isFaulty", "not_ok", "Pass/Fail"])
def test_a_flag_named_for_failure_is_asked_about(name):
    assert name in questions([1, 1, 1, 0], name)["accept_label"].question


def test_a_rare_one_is_asked_about_unless_its_meaning_is_stated():
    rare = [1, 0, 0, 0]
    assert list(questions(rare, "result")) == ["accept_label"]
    assert codes(rare, "passed") == codes(rare, "admit") == codes(rare, "labels") == rare
    assert codes([1, 1, 0, 0, 0], "badge") == [1, 1, 0, 0, 0]


def test_a_stray_label_needs_reject_label():
    values = ["PASS", "FAIL", "ABORT"]
    assert "ABORT" in questions(values)["reject_label"].question
    assert codes(values, reject_label="fail") == [GOOD, BAD, NEITHER]
    assert codes(values, accept_label="pass") == [GOOD, BAD, BAD]


def test_reject_label_alone_settles_two_values_but_not_bin_codes():
    assert codes([-1, 1], reject_label=1) == [GOOD, BAD]
    assert list(questions([0, 1, 2, 3] * 5, reject_label=0)) == ["accept_label"]


def test_labels_that_read_as_numbers_compare_as_numbers():
    assert codes([5, 6.0, "7", "'8'"], accept_label=["6", "7.0", 8]) == [BAD, GOOD, GOOD, GOOD]


def test_a_misspelt_accept_label_lists_the_values():
    assert '"PASS" (1 row)' in questions(["PASS", "FAIL"], accept_label="PAS")["accept_label"].question


def test_a_label_cannot_mean_both():
    with pytest.raises(InvalidInput, match="share a value"):
        settle([1, 0], accept_label=1, reject_label="1")


def test_further_rows_are_read_by_the_same_rule():
    sample, further = ["PASS", "FAIL"], column_of("result", ["fail", "ABORT"])
    copy = pickle.loads(pickle.dumps(settle(sample, accept_label="PASS")))
    assert copy.read(further).tolist() == [BAD, BAD]
    assert settle(sample, reject_label="FAIL").read(further).tolist() == [BAD, NEITHER]
    with pytest.raises(InvalidInput, match="ABORT"):
        settle(sample).read(further)


def test_evaluation_keeps_the_meaning_that_the_model_was_taught():
    known = LabelValues(accept=[0], reject=[1])
    assert codes([0, 1], "failure", known) == [GOOD, BAD]
    assert codes([1, 1], "failure", known, accept_label=0) == [BAD, BAD]
    assert codes(["PASS", "FAIL"], "result", known) == [GOOD, BAD]


@pytest.mark.parametrize(
    ("values", "name", "offered"),
    [
        (["yes", "no"] * 4, "labels", {"yes", "no"}),
        ([-1, 1, 1], "result", {"-1", "1"}),
        ([1, 0, 0, 0], "result", {"0", "1"}),
        ([1, 0, 0, 0], "Pass/Fail", {"0", "1"}),
        ([1, 1, 1, 0], "defect_free", {"0", "1"}),
        ([1, 0, 0, 0], "Machine failure", {"0"}),
        ([True, False, False, False], "defect", {"false"}),
        (["yes"], "labels", set()),
        ([3, 4, 5, 6, 7], "quality", set()),
    ],
)
def test_one_value_is_suggested_only_on_evidence(values, name, offered):
    question = questions(values, name)["accept_label"].question
    assert set(re.findall(r"accept_label=([-\w]+)", question)) == offered
