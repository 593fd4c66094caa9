import polars as pl
import pytest

from polylogit.errors import InvalidInput
from polylogit.schemas.options import LabelOptions
from polylogit.tables.shapes.files import with_verdicts
from polylogit.tables.source import table_from


@pytest.fixture
def join(tmp_path):
    def join(parts, verdicts, **options):
        for number, text in enumerate([parts] if isinstance(parts, str) else parts):
            (tmp_path / f"{number}.csv").write_text(text)
        (tmp_path / "later.csv").write_text(verdicts)
        return table_from(with_verdicts(tmp_path, tmp_path / "later.csv"), LabelOptions(**options))

    return join


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize("label", ["result", "field"])
def test_later_verdicts_are_the_label_and_the_tester_s_are_no_feature(
    lot, train, assert_same, tmp_path, request, label, large
):
    if large:
        request.getfixturevalue("in_pieces")
    own = pl.when(pl.col("idd") < 49).then(pl.lit("PASS")).otherwise(pl.lit("FAIL"))
    tested = lot.with_columns(result=own)
    tested[:170].write_csv(tmp_path / "a.csv")
    tested[170:].write_csv(tmp_path / "b.csv")
    later = lot.select("serial", pl.col("result").alias(label)).reverse()
    assert_same(model := train(tmp_path, verdicts=later))
    assert model.evaluate(tmp_path, verdicts=later).log_loss == pytest.approx(
        train(lot).evaluate(lot).log_loss
    )


def test_a_later_verdict_removes_no_limit(lot, train, tmp_path):
    own = pl.when(pl.col("idd") <= 44).then(pl.lit("PASS")).otherwise(pl.lit("FAIL"))
    header, rows = lot.with_columns(result=own).write_csv().split("\n", 1)
    (tmp_path / "lot.csv").write_text(f"{header}\nLSL,1.5,20,\nUSL,2.1,44,\n{rows}")
    model = train(tmp_path / "lot.csv", verdicts=lot.select("serial", field="result"))
    assert model.card.policy.limits["idd"] == (20, 44)


def test_parts_and_verdicts_without_a_partner_are_counted(join, cells):
    table = join("id,vdd,bin\n007,1.5,1\n8,1.6,1\n9,1.7,4\n", "id,field\n7,FAIL\n8,PASS\n10,PASS\n11,PASS\n")
    assert cells(table)["field"] == ["FAIL", "PASS", None]
    assert cells(table)[table.declared.duties["verdict"]] == ["pass", "pass", "fail"]
    assert table.warnings == [
        'Joined 2 verdicts by "id": 1 part found no verdict; 2 verdicts found no part.',
        "Took as bad 1 row that the tester failed, with no verdict.",
    ]


WAFERS = "wafer,id,vdd\n1,1,1.5\n1,2,1.6\n2,1,1.7\n2,3,1.8\n"


@pytest.mark.parametrize(
    ("parts", "verdicts"),
    [
        (WAFERS, "id,field\n1,FAIL\n2,PASS\n3,FAIL\n"),
        (["id,vdd\n1,1.5\n2,1.6\n", "id,vdd\n1,1.7\n3,1.8\n"], "id,field\n1,FAIL\n2,PASS\n3,FAIL\n"),
    ],
)
def test_a_verdict_that_fits_several_parts_joins_none(join, cells, parts, verdicts):
    table = join(parts, verdicts)
    assert cells(table)["field"] == [None, "PASS", None, "FAIL"]
    assert "1 verdict counted as ambiguous" in table.warnings[-1]


def test_the_wafer_tells_parts_apart_and_verdicts_that_differ_join_none(join, cells):
    table = join(WAFERS, "id,wafer,field\n1,2,FAIL\n1,1,PASS\n2,1,PASS\n2,1,FAIL\n3,2,PASS\n3,2,PASS\n")
    assert cells(table)["field"] == ["PASS", None, "FAIL", "PASS"]


def test_a_verdict_goes_to_the_last_test_of_its_die(join, cells):
    parts = "part_id,die_x,die_y,vdd\n1,5,5,9.5\n2,5,6,1.6\n3,5,5,1.7\n"
    assert cells(join(parts, "die_x,die_y,field\n5,5,PASS\n5,6,FAIL\n"))["field"] == [None, "FAIL", "PASS"]


def test_a_column_of_any_name_that_both_have_is_the_identifier(join, cells):
    table = join("tag,vdd\nA,1.5\nB,1.6\nC,1.7\n", "tag,field\nC,FAIL\nA,PASS\nB,PASS\n")
    assert cells(table)["field"] == ["PASS", "PASS", "FAIL"]


@pytest.mark.parametrize(
    ("verdicts", "complaint"),
    [
        ("tag,field\nA,PASS\nB,FAIL\n", "Say which column"),
        ("id,field\nA,PASS\nB,FAIL\n", "No verdict has a part"),
    ],
)
def test_verdicts_that_cannot_be_joined_are_refused(join, verdicts, complaint):
    with pytest.raises(InvalidInput, match=complaint):
        join(WAFERS, verdicts)
