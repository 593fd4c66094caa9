import pickle

import numpy as np
import polars as pl
import pytest

from polylogit.errors import InvalidInput
from polylogit.schemas.options import LabelOptions, TrainOptions
from polylogit.tables.cells import table_of
from polylogit.tables.frames import table_of_frame
from polylogit.tables.roles.label_search import label_column
from polylogit.tables.roles.questions import gaps_question
from polylogit.tables.training.inspection import inspect
from polylogit.tables.values import column_of

ROWS = range(60)
SCORES = [row * 37 % 61 / 7 for row in ROWS]
RESULTS = ["FAIL" if row % 3 == 0 else "PASS" for row in ROWS]
SCATTERED = [row * 37 % 61 for row in ROWS]


def parts(**columns):
    return table_of_frame(pl.DataFrame({**columns, "vdd": SCORES, "result": columns.get("result", RESULTS)}))


def questions(plan, *args, **options):
    with pytest.raises(InvalidInput) as refusal:
        plan(*args, **options)
    return {question.option: question for question in refusal.value.questions}


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("code", [f"A{n}" for n in SCATTERED], "identifier"),
        ("Serial No", SCATTERED, "identifier"),
        ("", SCATTERED, "identifier"),
        ("n", list(ROWS), "identifier"),
        ("first", [7_000_000 + 13 * n for n in SCATTERED], "identifier"),
        ("when", [f"3/{row % 4 + 1}/26 10:15" for row in ROWS], "date"),
        ("day", [20260301 + row % 4 for row in ROWS], "date"),
        ("spare", [None] * 60, "empty"),
        ("what", [f"looked fine {n}" for n in SCATTERED], "free text"),
        ("WaferID", [row // 20 for row in ROWS], "lot, batch or wafer"),
    ],
)
def test_what_is_not_a_score_is_left_out_unless_kept(plan, name, values, reason):
    table = parts(**{name: values})
    found = plan(table)
    assert (found.features, list(found.ignored.values())) == (("vdd",), [reason])
    assert len(plan(table, keep=table.names[0], impute=True).features) == 2


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("width", sorted(3 * n for n in SCATTERED)),
        ("frequency_hz", [7_000_000 + 13 * n for n in SCATTERED]),
        ("wafer_thickness", SCATTERED),
        ("slot", [row % 25 for row in ROWS]),
        ("margin", [n + 100 * (result == "PASS") for n, result in zip(SCATTERED, RESULTS, strict=True)]),
        ("leak", ["OVLD" if row % 4 == 0 else str(SCORES[row]) for row in ROWS]),
    ],
)
def test_a_real_measurement_is_kept_as_a_score(plan, name, values):
    found = plan(parts(**{name: values}))
    assert (found.features, found.levels) == ((name, "vdd"), {})


def test_categories_have_sorted_levels_whatever_their_case(plan):
    found = plan(parts(kind=["b", "A", "a ", "B"] * 15, rank=[10, 2, 1, 2] * 15), categorical="RANK")
    assert pickle.loads(pickle.dumps(found)).levels == {"kind": ("A", "B"), "rank": ("1", "2", "10")}


def test_a_lot_is_never_a_feature_so_a_new_lot_is_judged_on_its_scores(plan):
    table = parts(lot=[f"L{row // 20}" for row in ROWS])
    assert plan(table).features == plan(table, group="lot").features == ("vdd",)
    assert plan(table).tags == {"lot": "lot"}
    assert plan(table, group="lot").warnings == ()


def test_features_gives_the_columns_and_their_order(plan):
    assert plan(parts(n=list(ROWS), other=SCORES), features=["VDD", "n"]).features == ("vdd", "n")


def test_a_stray_verdict_never_makes_the_site_the_label(plan, read):
    rows = [f"{SCORES[row]},{RESULTS[row] if row else 'ABORT'},{row % 2}" for row in ROWS]
    table = read("\n".join(["vdd,result,site", *rows]))
    assert '"result" holds "ABORT"' in questions(plan, table)["reject_label"].question
    assert plan(table, reject_label="FAIL").label == "result"


def test_an_unnamed_verdict_must_stand_first_or_last(plan):
    flag = [0, 1] * 30
    assert plan(table_of_frame(pl.DataFrame({"a": SCORES, "b": SCORES, "c": flag}))).label == "c"
    asked = questions(plan, table_of_frame(pl.DataFrame({"a": SCORES, "c": flag, "b": SCORES})))
    assert "0 (30 rows), 1 (30 rows)" in asked["label"].question


def test_two_verdict_columns_are_asked_about(plan):
    choices = questions(plan, parts(retest=["OK", "NG"] * 30))["label"].choices
    assert [choice.value for choice in choices] == ["retest", "result"]


def test_one_failure_in_a_long_file_is_found(plan):
    frame = pl.DataFrame({"a": np.linspace(0, 1, 50_000), "r": ["PASS"] * 49_999 + ["FAIL"]})
    assert plan(table_of_frame(frame)).label_map.values.reject == ["FAIL"]


@pytest.mark.parametrize(
    "code",
    [
        [1 if result == "PASS" else 2 + row % 4 for row, result in enumerate(RESULTS)],
        [int(row % 6 == 0) for row in ROWS],
        [None if result == "PASS" else "short" for result in RESULTS],
    ],
)
def test_a_code_set_from_the_verdict_is_asked_about(plan, code):
    asked = questions(plan, parts(code=code))
    assert [choice.value for choice in asked["ignore"].choices] == ["code"]
    assert plan(parts(code=code), ignore="code").features == ("vdd",)
    assert plan(parts(code=code), keep="code", impute=True).features == ("code", "vdd")


def test_every_open_question_is_asked_at_once(plan):
    failed = [int(result == "FAIL") for result in RESULTS]
    table = parts(result=failed, flag=failed, sparse=[None] * 40 + SCORES[:20])
    assert list(questions(plan, table)) == ["accept_label", "ignore", "policy.missing"]
    report = inspect(table, None, TrainOptions(), impute=False, max_features=9)
    assert len(report.questions) == 3
    assert [(column.role, column.gaps) for column in report.columns] == [
        ("label", 0), ("score", 0), ("score", 40), ("score", 0),
    ]  # fmt: skip


def test_gaps_are_a_question_only_past_half_the_rows():
    assert gaps_question({"a": 50}, 90, 140, 50, 100) is None
    assert (
        'in "b" (51 rows), "a" (2 rows).'
        in gaps_question({"a": 2, "b": 51, "c": 0}, 51, 140, 51, 100).question
    )


def test_numbers_with_units_are_not_dropped_unasked(plan):
    assert (
        "Volt" in questions(plan, parts(supply=[f"{score:.2f} Volt" for score in SCORES]))["ignore"].question
    )


def test_json_columns_are_all_features_and_distinct_text_points_to_ignore(plan):
    labels = column_of("labels", RESULTS)
    table = table_of({"id": list(ROWS), "lot": ["a", "b"] * 30, "tag": [f"S{row}" for row in ROWS]})
    assert list(questions(plan, table, labels)) == ["ignore"]
    assert plan(table, labels, ignore="tag").features == ("id", "lot")


def test_an_array_is_planned_without_converting_its_columns(plan):
    table = table_of(np.zeros((4, 2)))
    object.__setattr__(table, "convert", None)
    assert plan(table, column_of("labels", [0, 1, 0, 1])).features == ("x1", "x2")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ignore": "vdx"}, 'no column "vdx"'),
        ({"ignore": "a", "keep": "A"}, "both ignore and keep"),
        ({"features": ["a", "A"]}, "twice"),
        ({"ignore": ["a", "vdd"]}, "No column of scores"),
        ({"max_features": 1}, "limit is 1 "),
        ({"labels": column_of("labels", [1, 0])}, "60 rows of scores and 2 labels"),
    ],
)
def test_options_that_cannot_be_met_are_refused(plan, options, message):
    with pytest.raises(InvalidInput, match=message):
        plan(parts(a=SCORES), **options)


def test_evaluation_finds_the_label_by_option_then_habit_then_search():
    table = parts(flag=[0, 1] * 30)
    assert label_column(table, LabelOptions(label="vdd"), "flag", []).name == "vdd"
    assert label_column(table, LabelOptions(), "FLAG", ["vdd"]).name == "flag"
    assert label_column(parts(result=["PASS"] * 60), LabelOptions(), "gone", ["vdd"]).name == "result"


def test_inspection_shows_serials_as_they_were_written(read):
    table = read("serial,vdd,result\n0200000,1.50,PASS\n0200001,2.25,FAIL\n")
    found = inspect(table, None, TrainOptions(ignore=["serial"]), impute=False, max_features=9)
    assert [column.examples for column in found.columns[:2]] == [["0200000", "0200001"], ["1.5", "2.25"]]
