import io

import numpy as np
import pytest
import xlsxwriter

import polylogit
from polylogit.errors import InvalidInput
from polylogit.schemas.options import FileOptions
from polylogit.tables.declared import merged
from polylogit.tables.readers import delimited

HEADER = "serial,vdd,idd,result\n"
PARTS = "".join(
    f"A{at},{1.75 + at / 400:.4f},{35 + at / 4:.2f},{'FAIL' if at % 9 == 4 else 'PASS'}\n" for at in range(40)
)
LIMITS = {"vdd": (1.7, 1.9), "idd": (28, 50)}
NAMES = ["serial", "vdd", "idd", "result"]

LAYOUTS = {
    "below": HEADER + "LSL,1.7,28,\nUSL,1.9,50,\n",
    "high first": HEADER + "HighL,1.9,50\nLowL,1.7,28\n\n",
    "above": "Final test\nLot,123\nLower limit,1.7,28,\nUpper limit,1.9,50,\n" + HEADER,
    "above, other words": "Untergrenze,1.7,28,\nObergrenze,1.9,50,\nEinheit,V,mA,\n" + HEADER,
    "around": "Max,1.9,50,\nMin,1.7,28,\n" + HEADER + ",V,mA,\n",
    "other words": HEADER + "単位,V,mA,\n上限,1.9,50,\n下限,1.7,28,\n",
    "no captions": HEADER + ",1.7,28,\n,1.9,50,\n",
    "caption last": HEADER + ",1.7,28,LSL\n,1.9,50,USL\n",
    "test numbers": HEADER
    + "Test#,1000,1010,\nPattern,p_vdd,p_idd,\nUnit,V,mA,\nhaut,1.9,50,\nbas,1.7,28,\n",
    "conditions": HEADER + "LimitU,1.9,50,\nLimitL,1.7,28,\nBias1,0,5,\nBias2,10uA,100,\nTemp,25,25,\n",
    "statistics": HEADER + "Min Limit,1.7,28,\nMax Limit,1.9,50,\nMin,1.75,35,\nMax,1.85,45,\nMean,1.8,40,\n",
    "arrows": HEADER + "Bias,IF=10mA,VR=5V,\nUpper Limit --->,1.9,50,\nLower Limit --->,1.7,28,\n",
    "with units": HEADER + "LimitL,1.7V,28mA,\nLimitU,1.9V,50mA,\n",
    "other prefixes": HEADER + "Unit,V,mA,\nLimitL,1700mV,0.028 A,\nLimitU,1900m,50000uA,\n",
}


@pytest.mark.parametrize("expected", [(), ("vdd", "idd")])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_limit_rows_are_limits_and_no_parts(read, layout, expected):
    table = read(LAYOUTS[layout] + PARTS, expected)
    assert (table.names, table.rows) == (NAMES, 40)
    assert (table.declared.limits, table.declared.unread_limits) == (LIMITS, {})


def test_limit_rows_may_follow_the_parts(read):
    table = read(HEADER + PARTS + "Min,1.75,35,\nMax,1.8475,44.75,\nLSL,1.7,28,\nUSL,1.9,50,\n")
    assert (table.rows, table.declared.limits) == (40, LIMITS)


def test_a_lone_row_just_above_all_the_scores_is_their_high_limit(read):
    assert read(HEADER + "Obergrenze,1.9,50,\n" + PARTS).declared.limits == {
        "vdd": (None, 1.9),
        "idd": (None, 50),
    }


@pytest.mark.parametrize("units", [",", "V,mA"])
def test_the_tests_may_be_named_above_their_limits_and_the_serials_below(read, units):
    head = f"Test name,,vdd,idd\nTest no,,1000,1010\nUpper,,1.9,50\nLower,,1.7,28\nSerial,Bin,{units}\n"
    table = read(head + "".join(f"{at},1,1.8{at},4{at}.5\n" for at in range(10)))
    assert (table.names, table.rows, table.declared.limits) == (["Serial", "Bin", "vdd", "idd"], 10, LIMITS)
    assert list(table.declared.units.values()) == list(filter(None, units.split(",")))


def test_a_workbook_has_limit_rows_too(read):
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        for at, line in enumerate((LAYOUTS["above, other words"] + PARTS).splitlines()):
            sheet.write_row(at, 0, [float(cell) if cell[:1].isdigit() else cell for cell in line.split(",")])
    table = read(file.getvalue())
    assert (table.rows, table.declared.limits, table.declared.units) == (
        40,
        LIMITS,
        {"vdd": "V", "idd": "mA"},
    )


def test_limits_have_the_decimal_commas_of_their_file(read):
    assert read((LAYOUTS["below"] + PARTS).replace(",", ";").replace(".", ",")).declared.limits == LIMITS


@pytest.mark.parametrize(("low", "high"), [("LimitL", "LimitU"), ("unten", "oben")])
@pytest.mark.parametrize("part", ["A1,1.8,40", "7,2.5,40"])
def test_one_part_below_its_limits_is_one_part(read, low, high, part):
    table = read(f"serial,vdd,idd\nUnit,V,mA\n{low},1.7,28\n{high},1.9,50\n{part}\n", ["vdd", "idd"])
    assert (table.rows, table.column("idd").value(0), table.line(0)) == (1, 40, 5)


@pytest.mark.parametrize(
    "row",
    ["golden,1.8,40,PASS", "golden,1.8,,FAIL", ",1.8,40,PASS", "A99,1.8,40,", "A99,open,open,FAIL", "A99,,,"],
)
def test_an_unusual_part_at_either_end_is_a_part(read, row):
    assert read(f"{HEADER}{row}\n{PARTS}{row}\n").rows == 42
    assert read(f"{LAYOUTS['below']}{row}\n{PARTS}").rows == 41


def test_a_measurement_without_a_serial_is_no_note(read):
    assert read("part,test,value,unit\nA1,vdd,1.8,V\n,idd,40,mA\n").rows == 2


def test_a_category_such_as_low_is_no_limit(read):
    table = read("grade,vdd\nlow,1.7\nhigh,1.9\n" + "mid,1.8\n" * 30 + "low,1.7\n")
    assert (table.rows, table.declared.limits) == (33, {})


def test_a_limit_row_with_gaps_between_spaces_is_not_shifted(read):
    table = read("serial vdd idd\nLSL      28\nUSL  1.9 50\nA1 1.8 40\nA2 1.8 41\n")
    assert (table.rows, table.declared.limits) == (2, {"vdd": (None, 1.9), "idd": (None, 50)})


@pytest.mark.parametrize(
    "rows",
    [
        "Bias 1,0,5,\nBias 2,10,100,\n",
        "Temp,25,25,\n",
        "Min,1.75,35,\nMax,1.8475,44.75,\n",
        "LCL,1.72,30,\nUCL,1.88,48,\n",
    ],
)
def test_conditions_and_statistics_are_neither_parts_nor_limits(read, rows):
    table = read(HEADER + rows + PARTS)
    assert (table.rows, table.declared.limits) == (40, {})


@pytest.mark.parametrize(
    "rows",
    [
        "LSL,1.7,see spec,\nUSL,1.9,,\n",
        "LSL,1.7,50,\nUSL,1.9,28,\n",
        "Unit,V,mA,\nLSL,1.7,,\nUSL,1.9,50V,\n",
        "Unit,V,mA,\nLSL,1.7,,\nUSL,1.9,50MA,\n",
        'LSL,1.7,,\nUSL,1.9,"1,000",\n',
        "LSL,1.7,,\nUSL,1.9,,\nLimit,,50,\n",
    ],
)
def test_a_limit_that_is_unclear_is_listed_and_not_guessed(read, rows):
    declared = read(HEADER + rows + PARTS).declared
    assert (declared.limits, list(declared.unread_limits)) == ({"vdd": (1.7, 1.9)}, ["idd"])


@pytest.mark.parametrize(
    ("limit", "score", "high", "unit"),
    [
        ("100nA", 7e-10, 1e-7, "A"),
        ("100nA", 40, 100, "nA"),
        ("5kohm", 3, 5, "kohm"),
        ("5kohm", 3e3, 5e3, "ohm"),
    ],
)
def test_a_prefixed_limit_comes_in_the_unit_of_the_scores(read, limit, score, high, unit):
    parts = "".join(f"{at},{score * (1 + at / 100):e}\n" for at in range(1, 20))
    declared = read(f"No,test\nUSL,{limit}\n{parts}").declared
    assert (declared.limits, declared.units) == ({"test": (None, high)}, {"test": unit})


def test_a_probers_file_gives_its_dies_and_its_limits_in_base_units(read, reference_data):
    table = read((reference_data / "datalogs" / "probe_014.txt").read_bytes())
    limits = table.declared.limits
    assert (table.rows, len(limits), table.declared.unread_limits) == (572, 14, {})
    assert (limits["IGSS1"], limits["RDSON1"], limits["BVDSS1"]) == ((0, 1e-7), (0.01, 0.038), (660, 900))


def test_joined_exports_repeat_their_limit_rows(read):
    first = HEADER + "Unit,V,mA,\nLSL,1.7,28,\nUSL,1.9,50,\n" + PARTS
    table = read(first + first.replace(",50,", ",48,"))
    assert (table.rows, table.declared.limits["idd"], table.declared.varying_limits) == (
        80,
        (28, 48),
        {"idd"},
    )


@pytest.mark.parametrize("caption", ["Unit", ""])
def test_joined_exports_in_different_units_are_refused(read, caption):
    first = f"{HEADER}{caption},V,mA,\n{PARTS}"
    with pytest.raises(InvalidInput, match=r'"idd" is in mA .* uA'):
        read(first + first.replace("mA", "uA"))


def test_pieces_declare_what_the_whole_file_does(tmp_path):
    (path := tmp_path / "log.csv").write_text(LAYOUTS["with units"] + PARTS * 5)
    tables = [piece() for piece in delimited.pieces(path, FileOptions(), 50)]
    assert (len(tables) > 1, sum(table.rows for table in tables)) == (True, 200)
    assert merged([table.declared for table in tables]).limits == LIMITS


def test_a_file_in_other_units_than_the_model_is_refused(tmp_path, line, train):
    header, parts = line.to_csv(index=False).split("\n", 1)
    for name, units in {"uA": "V,uA,\n", "mA": "V,mA,\n", "micro": "[v],[µA],\n", "none": ""}.items():
        (tmp_path / name).write_text(f"{header}\n{units}{parts}")
    model = train(tmp_path / "uA")
    with pytest.raises(polylogit.InvalidInput, match='"idd" is in mA, but the model has it in uA'):
        model.predict(tmp_path / "mA")
    plain = model.predict(line[["vdd", "idd"]].to_numpy()).probability
    for name in ("uA", "micro", "none"):
        np.testing.assert_allclose(model.predict(tmp_path / name).probability, plain)


@pytest.mark.parametrize(
    "notes",
    [
        "Note,retested after lunch,see log,ok\n",
        "Operator,Kim,Shift,night\nChecked by QA,yes,no,signed\n",
        "Tested,40,Passed,36\n-----,-----,-----,-----\n",
        "Total,40,,\nRemarks: socket 2 cleaned, then swapped, then cleaned, again\n",
    ],
)
@pytest.mark.parametrize("expected", [(), ("vdd", "idd")])
def test_notes_as_wide_as_the_table_are_skipped(read, notes, expected):
    assert read(HEADER + PARTS + notes, expected).rows == 40


@pytest.mark.parametrize("comment", ["", "\treseated"])
@pytest.mark.parametrize("expected", [(), ("vdd", "idd")])
def test_rows_may_leave_off_a_comment(read, cells, expected, comment):
    text = f"time\tvdd\tidd\tComment\n0.5\t1.8\t40\n1.5\t1.7\t41{comment}\n2.5\t1.9\t42\n"
    assert cells(read(text, expected))["idd"] == [40, 41, 42]


def test_rows_that_may_all_lack_a_middle_cell_are_still_refused(read):
    with pytest.raises(InvalidInput, match="wrong ones"):
        read("vdd,temp,idd,bin\n1.8,40,1\n1.7,41,1\n", ["vdd", "idd"])


@pytest.mark.parametrize("first", ["{0},{0}", "L1,{0}", "L1,A{0}", "1,2,{0}"])
def test_a_header_may_leave_half_of_its_columns_unnamed(read, first):
    parts = "".join(f"{first.format(at)},1.{at},PASS\n" for at in range(20))
    table = read("," * first.count(",") + ",vdd,result\n" + parts)
    assert (table.names[-2:], table.rows) == (["vdd", "result"], 20)
