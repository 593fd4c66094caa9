"""Public data sets, as their publishers saved them."""

import pytest

from polylogit.errors import InvalidInput


@pytest.fixture
def public(read, reference_data):
    return lambda name: read((reference_data / name).read_bytes())


def questions(plan, table, **options):
    with pytest.raises(InvalidInput) as refusal:
        plan(table, **options)
    return {question.option: question for question in refusal.value.questions}


@pytest.mark.parametrize(
    ("name", "rows", "features"),
    [("ex2data1.txt", 100, 2), ("ex2data2.txt", 118, 2), ("binary.csv", 400, 3), ("esl_mixture.csv", 200, 2),
     ("banknote_authentication.csv", 1372, 4)],
)  # fmt: skip
def test_clear_files_need_no_options(public, plan, name, rows, features):
    table = public(name)
    assert (table.rows, len(plan(table).features), table.warnings) == (rows, features, ())


@pytest.mark.parametrize(
    "name", ["pima-indians-diabetes.csv", "haberman.csv", "phoneme.csv", "mammography.csv"]
)
def test_unclear_labels_are_the_only_question(public, plan, name):
    assert list(questions(plan, public(name))) == ["accept_label"]


def test_admissions_read_the_same_with_either_line_end(public, plan, cells):
    assert cells(public("binary_cr.csv")) == cells(public("binary.csv"))
    assert plan(public("binary.csv"), categorical="rank").levels == {"rank": ("1", "2", "3", "4")}


def test_the_credit_workbook_loses_only_its_index(public, plan):
    found = plan(public("Default.xlsx"), label="default", accept_label="Yes")
    assert found.features == ("student", "balance", "income")
    assert list(found.ignored.values()) == ["identifier"]


def test_machine_failures_take_one_round_of_questions(public, plan):
    table, flags = public("ai4i2020.csv"), ["TWF", "HDF", "PWF", "OSF"]
    asked = questions(plan, table)
    assert list(asked) == ["accept_label", "ignore"]
    assert [choice.value for choice in asked["ignore"].choices] == flags
    found = plan(table, accept_label=0, ignore=flags)
    assert found.ignored["UDI"] == found.ignored["Product ID"] == "identifier"
    assert (found.levels, len(found.features)) == ({"Type": ("H", "L", "M")}, 7)


def test_wafers_ask_about_their_label_and_their_gaps(public, plan):
    table = public("secom_x_test.csv")
    assert list(questions(plan, table, label="y")) == ["accept_label", "policy.missing"]
    assert plan(table, label="y", accept_label=-1, impute=True).features == tuple(map(str, range(590)))


def test_both_wine_files_hold_the_same_scores(public, plan, cells):
    points, commas = public("winequality-red-semicolon.csv"), public("winequality-red-decimal-comma.csv")
    assert cells(commas) == {"Id": list(range(1, 1600)), **cells(points)}
    assert plan(commas, label="quality", accept_label=[6, 7, 8]).ignored == {"Id": "identifier"}


def test_the_shuttle_flights_name_their_odd_label(public, plan):
    table = public("challenger_data.csv")
    assert "Challenger Accident" in questions(plan, table, label="Damage Incident")["reject_label"].question
    found = plan(table, label="Damage Incident", accept_label=0)
    assert found.ignored == {"Date": "date"}
    assert "Challenger Accident" in found.warnings[0]
