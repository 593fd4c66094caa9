import pytest

from polylogit.errors import InvalidInput, TooLarge
from polylogit.schemas.options import FileOptions
from polylogit.tables.readers.files import pieces

CLEAN = "serial,Idd µA,gain,result\nS1,-0.25,1500.5,PASS\nS2,1.5,980,FAIL\nS3,2,1200.25,PASS\n"
HEADER, BODY = CLEAN.split("\n", 1)
PARTS = {
    "serial": ["S1", "S2", "S3"],
    "Idd µA": [-0.25, 1.5, 2],
    "gain": [1500.5, 980, 1200.25],
    "result": ["PASS", "FAIL", "PASS"],
}
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
SAVED = {
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "Windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "decimal commas": GERMAN,
    "thousands points": GERMAN.replace("1500", "1.500").replace("1200", "1.200"),
    "thousands commas": CLEAN.replace("1500.5", '"1,500.5"'),
    "typographic minus": CLEAN.replace("-", "−"),
    "bars": CLEAN.replace(",", "|"),
    "runs of spaces": CLEAN.replace("Idd µA", '"Idd µA"').replace(",", "   "),
    "padding": CLEAN.replace(",", " , "),
    "padded quotes": CLEAN.replace(",PASS", ', "PASS" '),
    "all quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "closing delimiter": CLEAN.replace("\n", ",\n"),
    "closing delimiter below the header": f"{HEADER}\n" + BODY.replace("\n", ",\n"),
    "separator line": "sep=;\n" + GERMAN,
    "title": "Final test, line 3\n\n" + CLEAN,
    "export details": "Operator,17,,\nProgram,FT-2,,\n,,,\n" + CLEAN,
    "details as wide as the table": "Lot,123,25,C\n\n" + CLEAN,
    "dashes for units": f"{HEADER}\n,-,-,\n{BODY}",
    "group names": ",Supply,RF,\n" + CLEAN,
    "units and limits": f"{HEADER}\n,µA,dB,\nLSL,-1,900,\nUSL,3,1600,\n{BODY}",
    "totals and a note": CLEAN + "Total,3.25,3680.75,\n\nEnd of report\n",
    "empty rows": CLEAN.replace("S2", "\n,,,\n  \nS2") + ",,,\n",
    "joined exports": CLEAN.replace("S3", f"{HEADER}\nS3"),
    "joined, with spaces in the headers": CLEAN.replace("S3", f"{HEADER}\nS3").replace(
        HEADER, HEADER.replace(",", ", ")
    ),
    "joined, with byte-order marks": CLEAN.replace("S3", f"\ufeff{HEADER}\nS3").encode("utf-8-sig"),
    "joined, in another letter case": CLEAN.replace("S3", "SERIAL,IDD µA,GAIN,RESULT\nS3"),
    "appended to by numpy": "# " + CLEAN.replace("S3", f"# {HEADER}\nS3"),
    "NUL bytes at the end": CLEAN + "\0" * 20,
    "NUL bytes between rows": CLEAN.replace("S3", "\0" * 20 + "S3"),
    "full width": "".join(chr(ord(c) + 0xFEE0) if c.isascii() and c not in ", \n" else c for c in CLEAN),
    "DOS end-of-file mark": CLEAN + "\x1a",
}


@pytest.mark.parametrize("expected", [(), ("gain", "idd µa")])
@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_a_file_reads_the_same_however_it_was_saved(read, cells, content, expected):
    assert cells(read(content, expected)) == PARTS


def test_utf8_units_are_not_taken_for_windows_text(read):
    assert list(read("R Ω,I ΜA,Ä\n1,2,3\n").names) == ["R Ω", "I ΜA", "Ä"]


def test_rows_are_numbered_as_in_an_editor_and_skipped_ones_are_told(read):
    table = read('Report\n\nnote,a,b\n,V,mA\n"two\nlines",1,2\n\nx1,3,4\nTotal,4,6\n')
    assert [table.line(row) for row in range(table.rows)] == [5, 8]
    assert [warning.split()[2] for warning in table.warnings] == ["1", "4", "7", "9"]


@pytest.mark.parametrize(
    ("content", "expected", "columns"),
    [
        ("1.5,2\n", (), {"x1": [1.5], "x2": [2]}),
        ("1.5,\n", ("a", "b"), {"x1": [1.5], "x2": [None]}),
        ("OVLD,2\n1.5,3\n", (), {"x1": ["OVLD", 1.5], "x2": [2, 3]}),
        ("S1,,\nS2,1,2\nS3,3,4\n", (), {"x1": ["S1", "S2", "S3"], "x2": [None, 1, 3], "x3": [None, 2, 4]}),
        ("1,5;2,5\n3,5;4\n", (), {"x1": [1.5, 3.5], "x2": [2.5, 4]}),
        ("a,b\n1.5,x;y\n2.5,x;z\n", (), {"a": [1.5, 2.5], "b": ["x;y", "x;z"]}),
        (
            "a;b;c\n1,5;2,5;3\n1,5\n2,5;1\n",
            (),
            {"a": [1.5, 1.5, 2.5], "b": [2.5, None, 1], "c": [3, None, None]},
        ),
        ("1.5,x;y\n2.5,x;y\n", (), {"x1": [1.5, 2.5], "x2": ["x;y", "x;y"]}),
        ("0,1,2\n.5,.5,.5\n", (), {"0": [0.5], "1": [0.5], "2": [0.5]}),
        ("405,450\n1,2\n", ("450", "405"), {"405": [1], "450": [2]}),
        ("id,405,450\nS1,.1,.2\n", (), {"id": ["S1"], "405": [0.1], "450": [0.2]}),
        ("1,5 2,5\n3,5 4,5\n", (), {"x1": [1.5, 3.5], "x2": [2.5, 4.5]}),
        ("a,b\n1,run 2 of 3 at 25 C\n", (), {"a": [1], "b": ["run 2 of 3 at 25 C"]}),
        ("a,b\n", (), {"a": [], "b": []}),
        ("x^2,b\n1,2\n", (), {"x^2": [1], "b": [2]}),
        ("PAR1,PAR2\n1,2\n", (), {"PAR1": [1], "PAR2": [2]}),
        ("# a b\n1 2\n", (), {"a": [1], "b": [2]}),
        ("supply volts\n1\n\n2\n", ("supply volts",), {"supply volts": [1, None, 2]}),
        (
            "id,a,b\nA,,\nB,1,2\nC,,\n",
            ("a", "b"),
            {"id": list("ABC"), "a": [None, 1, None], "b": [None, 2, None]},
        ),
        ("a,b\n-,-\n1,2\nno contact,\n", ("a", "b"), {"a": [None, 1, "no contact"], "b": [None, 2, None]}),
        ("mode,a\nmax,1\ntyp,2\nmin,3\n", (), {"mode": ["max", "typ", "min"], "a": [1, 2, 3]}),
        ('size,a\n5" disc,1\nbig,2\n', (), {"size": ['5" disc', "big"], "a": [1, 2]}),
    ],
)
def test_every_part_is_kept_and_no_header_is_taken_for_one(read, cells, content, expected, columns):
    assert cells(read(content, expected)) == columns


def test_spellings_of_missing_are_gaps_and_other_text_is_a_word(read, cells):
    table = read("a,b,coat\n1,1,None\nNA,None,wax\n#N/A,2,n/a\nOVLD,nan,wax\ninf,3,wax\n1_0,4,wax\n")
    assert cells(table) == {
        "a": [1, None, None, "OVLD", "inf", "1_0"],
        "b": [1, None, 2, None, 3, 4],
        "coat": ["None", "wax", None, "wax", "wax", "wax"],
    }


def test_a_slip_among_decimal_commas_is_not_read_as_thousands(read, cells):
    assert cells(read("a;b\n1,5;1\n1.234;1\n2.5;1\n3,5;1\n"))["a"] == [1.5, "1.234", 2.5, 3.5]


@pytest.mark.parametrize(
    ("content", "option", "answer", "first"),
    [
        ('a,b\n"1,234",1\n', "decimal", ".", 1234),
        ("a;b\n1.234;1\n987;2\n", "decimal", ",", 1234),
        ("7,about 2,3\n1,2,3\n4,5,6\n", "header", False, 7),
    ],
)
def test_an_ambiguous_file_is_a_question_that_an_option_settles(read, content, option, answer, first):
    with pytest.raises(InvalidInput) as refusal:
        read(content)
    assert [question.option for question in refusal.value.questions] == [option]
    assert read(content, **{option: answer}).column_at(0).value(0) == first


def test_options_name_an_unusual_encoding_and_delimiter(read, cells):
    assert cells(read("ток:b\n1:2\n".encode("cp1251"), encoding="cp1251", delimiter=":")) == {
        "ток": [1],
        "b": [2],
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b,c\n1,2,x\n1,2,5,\n1,2,x\n", "Row 3 has 4 cells"),
        ("a,b\n1,5,2,5\n1,5,2,5\n", "Row 2 has 4 cells"),
        ("a,b,c\n1,2,3\n1,3\n1,2,3\n", "Row 3 has 2 cells"),
        ("a b c\n1 2 3\n1 3\n1 2 3\n", "Row 3 has 2 cells"),
        ('a,b,c\n1,2,x\n1,2,"y\n1,2,z\n', "Row 3 opens a quote"),
        ('a,b,c\n1,2,x\n1,2,"\n3,4,"\n1,2,z\n', "Row 3 opens a quote"),
        ("\n \n", "empty"),
    ],
)
def test_a_row_that_could_shift_or_swallow_scores_is_named(read, content, message):
    with pytest.raises(InvalidInput, match=message):
        read(content, ("a", "b"))


@pytest.mark.parametrize("second", ["id,b,a,c", "c,id,a,b", "ID, B, A, C", "id,a,d,c", "id,b,c"])
def test_joined_exports_with_other_columns_are_refused(read, second):
    with pytest.raises(InvalidInput, match="Row 4 is a second header"):
        read(f"id,a,b,c\nS1,1,2,3\nS2,1,2,3\n{second}\nS3,2,1,3\nS4,2,1,3\n", ("a", "b"))


def test_parts_that_hold_a_columns_name_are_not_headers(read):
    table = read("worst,a,b,PASS\na,1,2,PASS\nb,3,4,PASS\na,5,6,FAIL\n", ("a", "b"))
    assert (table.rows, table.warnings) == (3, ())


def test_a_row_that_ends_early_has_gaps_and_a_warning(read, cells):
    table = read("id,a,b\nS1,1,2\nS2,3\nS3,5,6\n", ("a", "b"))
    assert cells(table)["b"] == [2, None, 6]
    assert "row 3" in table.warnings[0]


@pytest.mark.parametrize(
    "content", ["1," * 1_000_000, "a," * 10_000 + "\n" + "1\n" * 100_000], ids=["wide", "sparse"]
)
def test_a_file_that_would_swell_in_memory_is_refused(read, content):
    with pytest.raises(TooLarge):
        read(content, delimiter=",", header=True)


@pytest.mark.parametrize(
    ("header", "names"),
    [(",b,result", ["unnamed_1", "b", "result"]), ("a,,result", ["a", "unnamed_2", "result"])],
)
def test_a_header_may_leave_half_the_scores_unnamed(read, header, names):
    body = "1.5,2.5,PASS\n3.5,4.5,FAIL\n" * 9
    assert read(f"{header}\n{body}").names == names
    with pytest.raises(InvalidInput, match="could be a header or a part"):
        read(f",open,FAIL\n{body}")


@pytest.mark.parametrize("expected", [(), ("x1",)])
def test_a_lone_column_of_decimal_commas_is_asked_about(read, cells, expected):
    text = "1,5\n-2,25\n"
    with pytest.raises(InvalidInput, match="1,5 could be one score or two"):
        read(text, expected)
    assert cells(read(text, expected, decimal=",")) == {"x1": [1.5, -2.25]}
    for two in (
        read(text, expected, decimal="."),
        read(text, expected, delimiter=","),
        read(text, ("a", "b")),
    ):
        assert cells(two) == {"x1": [1, -2], "x2": [5, 25]}
    assert cells(read("7,0\n9,1\n", expected)) == {"x1": [7, 9], "x2": [0, 1]}


def test_a_very_long_cell_is_not_blamed_on_a_quote(read):
    with pytest.raises(InvalidInput, match=r"Row 2 has a cell of over 131,072 characters; shorten it\.$"):
        read("a,b\n1," + "x" * 140_000 + "\n2,y\n")
    with pytest.raises(InvalidInput, match=r"Row 2 .* close the quote"):
        read('a,b\n1,"x\n' + "2,y\n" * 40_000)


def test_an_inch_mark_does_not_make_the_rest_of_a_file_one_piece(tmp_path):
    row = f"1.5,{'x' * 995}\n"
    (path := tmp_path / "large.csv").write_text("a,b\n" + row * 500 + '1.5,5" wafer\n' + row * 16_000)
    rows = [piece().rows for piece in pieces(path, FileOptions(), rows_each=1000)]
    assert sum(rows) == 16_501
    assert max(rows) < 6000


@pytest.mark.parametrize(
    ("content", "lines", "empty"),
    [("a,b\n,\n1.8,42\n1.8,50\n", [3, 4], 2), ("a,b\n1.8,42\n,\n\n ", [2], 3), (",\n1.8,42\n", [2], 1)],
)
def test_an_empty_row_is_told_wherever_it_stands(read, content, lines, empty):
    table = read(content, ("a", "b"))
    assert [table.line(row) for row in range(table.rows)] == lines
    assert table.warnings == (f"Skipped row {empty} (empty).",)


@pytest.mark.parametrize(
    ("written", "cut", "whole"),
    [
        ("{:.2f}", ["3", "32", "32.", "32.3", "", "3\0\0\0"], ["32.30", "9.50", "132.30", "OVLD"]),
        ("{:.4}", ["3", "32."], ["32.3", "32.31"]),
        ("{:.2e}", ["3.23", "3.23e+0"], ["3.23e-01"]),
        ("{:.0f}", ["3"], ["32"]),
        ("{:.1f}mA", ["32.3", "32.3m"], ["32.3mA"]),
    ],
)
def test_a_last_cell_that_was_cut_off_is_unreadable(read, written, cut, whole):
    text = "id,vdd,idd\n" + "".join(f"A{row},1.8,{written.format(35 + row * 0.27)}\n" for row in range(50))
    for cell in cut:
        table = read(f"{text}B,1.8,{cell}", ("vdd", "idd"))
        assert table.column("idd").value(50) == cell.rstrip("\0") + "…"
        assert "Row 52" in table.warnings[0]
    for last in [*whole, "3\n"]:
        assert read(f"{text}B,1.8,{last}", ("vdd", "idd")).warnings == ()


@pytest.mark.parametrize("expected", [(), ("x1", "x2")])
@pytest.mark.parametrize(
    "preamble",
    [
        "@relation b\n@attribute a real[-3,2]\n@attribute b real[-3,2]\n@attribute c {0,1}\n"
        "@inputs a,b\n@data\n",
        "range a [-3,2]\nrange b [-3,2]\n",
        "# tester 4, night\n",
        "Tested on line 3, second shift\n\n",
    ],
)
def test_text_above_a_table_without_a_header_may_hold_the_delimiter(read, cells, preamble, expected):
    table = read(preamble + "1.5,2.5,1\n-1.5,0.5,0\n" * 5, expected)
    assert cells(table) == {"x1": [1.5, -1.5] * 5, "x2": [2.5, 0.5] * 5, "x3": [1, 0] * 5}
