import numpy as np
import polars as pl
import pytest

from polylogit.errors import InvalidInput
from polylogit.schemas.options import FileOptions
from polylogit.tables.source import table_from

LIMITS = pl.DataFrame(
    {"test": ["vdd", "idd"], "lo_limit": [1.5, None], "hi_limit": [2.1, 60], "unit": ["V", "mA"]}
)


@pytest.fixture(scope="module")
def long(lot):
    """Sorted by part. `result` is each test's own, and only `idd` fails."""
    rows = lot.unpivot(index=["serial", "result"], variable_name="test").join(
        LIMITS, "test", maintain_order="left"
    )
    own = pl.when(pl.col("test") == "idd").then("result").otherwise(pl.lit("PASS"))
    return rows.sort("serial", maintain_order=True).select(
        pl.col("serial").alias("part"), "test", "value", *LIMITS.columns[1:], result=own
    )


@pytest.fixture
def widen(tmp_path):
    def widen(text, expected=(), **options):
        (tmp_path / "log").write_text(text)
        return table_from(tmp_path / "log", FileOptions(**options), expected)

    return widen


@pytest.mark.parametrize(
    "written",
    [
        lambda long: long,
        lambda long: long.sort("test", descending=True, maintain_order=True),
        lambda long: long.select("part", "test", "value", "result"),
        lambda long: long.with_row_index("id").with_columns(test_time=pl.int_range(800) % 7 / 10),
        lambda long: long.with_columns(result=(pl.col("result") == "PASS").cast(int)),
        lambda long: long.rename({"value": "RESULT", "result": "status", "test": "TEST_TXT"}),
        lambda long: long.rename(
            dict(zip(long.columns, ["pièce", "essai", "mesure", "bas", "haut", "u", "état"], strict=True))
        ),
    ],
)
def test_a_long_table_gives_the_model_of_the_wide_one(long, train, assert_same, tmp_path, written):
    written(long).write_csv(tmp_path / "log.csv")
    assert_same(train(tmp_path / "log.csv"))
    assert_same(train(written(long)))


@pytest.mark.parametrize("names", [{}, {"lo_limit": "bas", "hi_limit": "haut", "unit": "u"}])
def test_its_limits_and_units_are_the_file_s(long, widen, names):
    table = widen(long.rename(names).write_csv())
    assert table.names == ["part", "result", "vdd", "idd"]
    assert table.declared.limits == {"vdd": (1.5, 2.1), "idd": (None, 60)}
    assert table.declared.units == {"vdd": "V", "idd": "mA"}


def test_a_limit_is_brought_to_its_test_s_unit(widen):
    rows = "".join(f"{part},vdd,1.8,V,2V\n{part},leak,0.0{part},uA,100nA\n" for part in (1, 2, 3))
    assert widen("part,test,value,unit,hi\n" + rows).declared.limits == {
        "vdd": (None, 2),
        "leak": (None, 0.1),
    }


def test_retests_stay_apart_and_a_failed_test_fails_its_part(widen, cells):
    table = widen(
        "part,test,value,result\nA,t1,9.1,FAIL\nB,t1,1.2,PASS\nB,t2,2.2,PASS\nB,t3,9.3,FAIL\n"
        "A,t1,1.1,PASS\nA,t2,2.1,PASS\nA,t3,3.1,PASS\n"
    )
    assert cells(table) == {
        "part": ["A", "B", "A"],
        "result": ["FAIL", "FAIL", "PASS"],
        "t1": [9.1, 1.2, 1.1],
        "t2": [None, 2.2, 2.1],
        "t3": [None, 9.3, 3.1],
    }
    assert list(map(table.line, range(3))) == [2, 3, 6]


def test_retests_stay_apart_in_a_table_sorted_by_test(widen, cells):
    table = widen("part,test,value\nA,t1,1.1\nA,t1,1.2\nB,t1,1.3\nA,t2,2.1\nA,t2,2.2\nB,t2,2.3\n")
    assert cells(table) == {"part": ["A", "A", "B"], "t1": [1.1, 1.2, 1.3], "t2": [2.1, 2.2, 2.3]}


def test_identifiers_start_again_on_each_wafer_and_pins_tell_tests_apart(widen, cells):
    rows = [
        f"{wafer},{die},leak,{pin},{wafer}.{die}{pin}\n"
        for pin in (1, 2)
        for die in (1, 2)
        for wafer in (1, 2)
    ]
    found = cells(widen("wafer,die,test,pin,value\n" + "".join(rows) + "1,1,vdd,,5\n"))
    assert (found["1 leak"], found["2 leak"]) == ([1.11, 2.11, 1.21, 2.21], [1.12, 2.12, 1.22, 2.22])


def test_a_part_may_go_on_in_the_next_file(long, train, assert_same, tmp_path, in_pieces):
    long[:301].write_csv(tmp_path / "a.csv")
    long[301:].write_csv(tmp_path / "b.csv")
    assert_same(model := train(tmp_path))
    answers = model.predict(tmp_path)
    assert (answers.file[150:152], answers.row[150:152]) == (["a.csv", "b.csv"], [302, 3])


def test_one_part_is_decided_from_its_measurements(lot, train, tmp_path):
    (tmp_path / "one.csv").write_text("part,test,value\nA1,idd,40\nA1,vdd,1.8\n")
    model = train(lot)
    assert model.predict(tmp_path / "one.csv").probability == pytest.approx(
        [model.predict([1.8, 40]).probability]
    )
    (tmp_path / "one.csv").write_text("part,test,value\nA1,vdd,1.8\n")
    assert model.predict(tmp_path / "one.csv").reason.tolist() == ["missing:idd"]


@pytest.mark.parametrize(
    ("last", "complaint"),
    [("C,idd,0.04,A", '"idd" is in mA in row 3, but in A in row 7'), (",idd,40,mA", 'Row 7 has no "part"')],
)
def test_a_faulty_row_is_named(widen, last, complaint):
    with pytest.raises(InvalidInput, match=complaint):
        widen(
            f"part,test,value,unit\nA,vdd,1.8,V\nA,idd,40,mA\nB,vdd,1.7,V\nB,idd,41,mA\nC,vdd,1.9,V\n{last}\nD,vdd,1.9,V\n"
        )


def test_a_padded_name_is_the_same_part_and_test(widen, cells):
    found = cells(widen("part,test,value\nA1 ,vdd,1.8\nA1,idd ,40\nA2,VDD,1.7\n A2,idd,41\n"))
    assert found == {"part": ["A1", "A2"], "vdd": [1.8, 1.7], "idd": [40, 41]}


def test_measurements_that_name_no_part_are_not_taken_for_parts(long, widen):
    with pytest.raises(InvalidInput, match="no column says of which part"):
        widen(long.drop("part").write_csv())


ROWS = np.arange(400)
TWICE = {"serial": ROWS // 2, "corner": np.array(["hot", "cold"])[ROWS % 2]}


@pytest.mark.parametrize(
    "columns",
    [
        {"serial": ROWS, "test": np.array(["FT", "QA"])[ROWS % 2], "value": "idd"},
        {"lot": ROWS // 50, "test": np.array(["FT", "QA"])[ROWS % 2], "value": "idd"},
        {"wafer": ROWS // 50, "die": ROWS % 50, "value": "idd"},
        {"x": ROWS // 20, "y": ROWS % 20, "value": "idd"},
        {"serial": ROWS // 2, "site": ROWS % 2, "value": "idd"},
        TWICE | {"vdd": "vdd", "idd": "idd"},
        {"serial": ROWS // 2, "test": TWICE["corner"], "vdd": "vdd", "idd": "idd"},
    ],
)
def test_a_wide_table_stays_wide(lot, widen, columns):
    frame = pl.DataFrame(
        {name: lot[cells] if isinstance(cells, str) else cells for name, cells in columns.items()}
    )
    assert widen(frame.with_columns(lot["result"]).write_csv()).rows == 400


def test_a_table_that_may_be_either_is_a_question(lot, widen):
    text = pl.DataFrame(TWICE).with_columns(lot["idd"], lot["result"]).write_csv()
    with pytest.raises(InvalidInput) as asked:
        widen(text)
    assert asked.value.questions[0].option == "shape"
    assert (widen(text, shape="wide").rows, widen(text, shape="long").rows) == (400, 200)
    assert widen(text, expected=["idd", "result"]).rows == 400


def test_a_test_that_is_largely_unreadable_is_asked_about(train):
    offsets = [f"{part / 100}" if part % 3 else f"({part / 100})" for part in range(90)]
    wide = pl.DataFrame({"part": range(90), "vdd": "1.8", "offset": offsets, "result": ["PASS", "FAIL"] * 45})
    with pytest.raises(InvalidInput, match=r'"offset" holds text such as "\(0'):
        train(wide.unpivot(index=["part", "result"], variable_name="test"))
