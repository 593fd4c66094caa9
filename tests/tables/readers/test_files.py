import datetime
import gzip
import io
import pickle
import sys
import zipfile
from decimal import Decimal

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from polylogit.errors import InvalidInput, TooLarge, UnsupportedType
from polylogit.schemas.options import FileOptions
from polylogit.tables.cells import table_of
from polylogit.tables.frames import table_of_frame
from polylogit.tables.readers.files import pieces, read_table


def workbook(corner=(0, 0), far=None, **sheets):
    out = io.BytesIO()
    with xlsxwriter.Workbook(out, {"in_memory": True}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for at, row in enumerate(rows):
                sheet.write_row(corner[0] + at, corner[1], row)
                if "#DIV/0!" in row:
                    sheet.write_formula(at, row.index("#DIV/0!"), "=1/0", None, "#DIV/0!")
            if far:
                sheet.write(*far, "x")
    return out.getvalue()


def parquet(frame, **options):
    out = io.BytesIO()
    frame.write_parquet(out, **options)
    return out.getvalue()


def test_a_sheet_keeps_small_numbers_and_its_row_numbers(read, cells):
    rows = [["Final test"], [], ["id", "leak", "ok"], ["S1", 1.25e-12, True], ["S2", 0.1234567890123, False]]
    table = read(workbook(corner=(2, 1), data=rows))
    assert cells(table) == {"id": ["S1", "S2"], "leak": [1.25e-12, 0.1234567890123], "ok": ["true", "false"]}
    assert table.line(0) == 6


def test_a_formula_error_is_unreadable_so_it_is_never_imputed(read, cells):
    assert cells(read(workbook(data=[["a", "b"], [1, 2], ["#DIV/0!", 3]])))["a"] == [1, "#DIV/0!"]


def test_text_with_decimal_commas_does_not_change_a_sheets_real_numbers(read, cells):
    table = read(workbook(data=[["a", "b"], ["1,5", 1.234], ["2,25", 2.345]]))
    assert cells(table) == {"a": [1.5, 2.25], "b": [1.234, 2.345]}


def test_the_only_sheet_of_scores_is_read_and_two_are_a_question(read, cells):
    first, second = [["a"], [1], [2]], [["b"], [3], [4]]
    assert cells(read(workbook(notes=[["Read me"]], empty=[], data=first))) == {"a": [1, 2]}
    book = workbook(Monday=first, Tuesday=second)
    with pytest.raises(InvalidInput, match="Monday, Tuesday"):
        read(book)
    assert cells(read(book, sheet="tuesday")) == cells(read(book, expected=["b"])) == {"b": [3, 4]}


def test_parquet_columns_of_every_type_become_numbers_or_words(read, cells):
    columns = {
        "n": [1, None],
        "ok": [True, None],
        "day": [datetime.date(2026, 3, 1), None],
        "list": [[1], None],
    }
    assert cells(read(parquet(pl.DataFrame(columns)))) == {
        "n": [1, None], "ok": ["true", None], "day": ["2026-03-01", None], "list": ["[…]", "[…]"],
    }  # fmt: skip


@pytest.mark.parametrize(
    "content",
    [
        lambda: b"1,2\n" * 30_000,
        lambda: workbook(data=[["a"], [1]], far=(1_000_000, 16_000)),
        lambda: workbook(data=[["x" * 30_000 + str(row)] for row in range(9)]),
        lambda: parquet(pl.DataFrame({"a": np.zeros(1_000_000)})),
        lambda: parquet(pl.DataFrame({"a": ["x" * 1_000_000]}), statistics=False),
    ],
    ids=["text", "far cell", "packed workbook", "packed rows", "packed text"],
)
def test_the_size_limit_holds_for_the_unpacked_file(read, content):
    with pytest.raises(TooLarge):
        read(content(), max_bytes=100_000)


@pytest.mark.parametrize(
    "content",
    [b"\xd0\xcf\x11\xe0\xa1\xb1", pickle.dumps([1]), b"\x89PNG\r\n", gzip.compress(b"1,2", mtime=0),
     b'{"scores": []}', bytes(range(256))],
    ids=["xls", "pickle", "image", "gzip", "json", "binary"],
)  # fmt: skip
def test_other_kinds_of_file_are_unsupported(read, content):
    with pytest.raises(UnsupportedType):
        read(content)


@pytest.mark.parametrize(
    "content", [workbook(data=[[1]]), parquet(pl.DataFrame({"a": [1]}))], ids=["xlsx", "parquet"]
)
def test_a_file_cut_short_says_so(read, content):
    with pytest.raises(InvalidInput, match="cut short"):
        read(content[:-40])


def test_a_path_is_never_a_pattern(tmp_path, cells):
    (tmp_path / "a[1].parquet").write_bytes(parquet(pl.DataFrame({"a": [1]})))
    assert cells(read_table(tmp_path / "a[1].parquet", FileOptions(), max_bytes=9999)) == {"a": [1]}
    for path in (tmp_path / "*.parquet", tmp_path):
        with pytest.raises(InvalidInput, match="There is no file"):
            read_table(path, FileOptions(), max_bytes=9999)


ROWS = "".join(f'"é\n{row}";{row},5\n' for row in range(100))
TEXT = f"Report\n\nnote;a\n{ROWS}Total;9\n"
FRAME = pl.DataFrame({"note": [f"é\n{row}" for row in range(100)], "a": np.arange(100) + 0.5})


@pytest.mark.parametrize(
    ("content", "lines"),
    [
        (TEXT.encode(), range(4, 204, 2)),
        (TEXT.replace("\n", "\r").encode("cp1252"), range(4, 204, 2)),
        (TEXT.replace("\n", "\r\n").encode("utf-16"), range(4, 204, 2)),
        (parquet(FRAME, row_group_size=10), range(1, 101)),
        (parquet(FRAME), range(1, 101)),
    ],
    ids=["utf-8", "cp1252", "utf-16", "row groups", "one group"],
)
def test_pieces_are_small_and_together_are_the_file(tmp_path, cells, monkeypatch, content, lines):
    monkeypatch.setattr("polylogit.tables.readers.delimited.BLOCK_BYTES", 64)
    (tmp_path / "file").write_bytes(content)
    readers = pickle.loads(pickle.dumps(pieces(tmp_path / "file", FileOptions(), rows_each=25)))
    tables = [reader() for reader in readers]
    assert max(table.rows for table in tables) <= 35
    assert pl.concat(pl.DataFrame(cells(table)) for table in tables).equals(FRAME)
    assert [table.line(row) for table in tables for row in range(table.rows)] == list(lines)


def test_pandas_frames_are_read_without_pyarrow(cells, monkeypatch):
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame(
        {
            "n": pd.array([1, None], "Int64"),
            "t": pd.Categorical(["a", None]),
            "o": [1.5, "OVLD"],
            "b": [True, False],
        }
    )
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    assert cells(table_of_frame(frame)) == {
        "n": [1, None],
        "t": ["a", None],
        "o": [1.5, "OVLD"],
        "b": ["true", "false"],
    }


def test_a_frame_of_an_array_is_unnamed_and_not_copied():
    pd = pytest.importorskip("pandas")
    array = np.ones((3, 2))
    table = table_of_frame(pd.DataFrame(array, copy=False))
    assert (table.named, list(table.names)) == (False, ["x1", "x2"])
    assert np.shares_memory(table.matrix, array)


def test_durations_are_seconds_down_to_the_nanosecond(cells):
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame({"delay": pd.to_timedelta([250, None], unit="ns")})
    assert cells(table_of_frame(frame)) == {"delay": [2.5e-7, None]}


def test_text_stored_as_bytes_is_text(read, cells):
    pd = pytest.importorskip("pandas")
    columns = {"result": [b"PASS", None], "a": [b"1.5", b"2"]}
    for table in (
        read(parquet(pl.DataFrame(columns))),
        table_of_frame(pd.DataFrame(columns)),
        table_of(columns),
    ):
        assert cells(table) == {"result": ["PASS", None], "a": [1.5, 2]}
    assert cells(read(parquet(pl.DataFrame({"image": [b"\x89PNG"]})))) == {"image": ["[…]"]}


def rezipped(content, name=str, xml=bytes):
    out = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as archive, zipfile.ZipFile(out, "w") as copy:
        for member in archive.namelist():
            copy.writestr(name(member), xml(archive.read(member)))
    return out.getvalue()


def test_a_formula_counts_only_once_it_is_calculated(read, cells):
    book = workbook(data=[["a", "b"], [1, 2], [3, "=A3*4.2"]])
    calculated = rezipped(book, xml=lambda xml: xml.replace(b' fullCalcOnLoad="1"', b""))
    no_result = rezipped(calculated, xml=lambda xml: xml.replace(b"</f><v>0</v>", b"</f><v/>"))
    for table in (read(book), read(no_result)):
        assert cells(table)["b"] == [2, "#UNCALCULATED!"]
        assert "never calculated" in table.warnings[0]
    assert cells(read(calculated))["b"] == [2, 0]
    out = io.BytesIO()
    with xlsxwriter.Workbook(out) as book:
        book.add_worksheet().write_array_formula("B1:B3", "{=A1:A3*2}")
    with pytest.raises(InvalidInput, match="array formula"):
        read(out.getvalue())


def test_a_sheets_durations_are_seconds_and_its_times_of_day_are_not(read, cells):
    out = io.BytesIO()
    with xlsxwriter.Workbook(out) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["soak", "settle", "clock"])
        for at, (days, shown) in enumerate([(1.5, "[h]:mm:ss"), (12.5 / 86400, "mm:ss.0"), (0.5, "hh:mm")]):
            sheet.write_number(1, at, days, book.add_format({"num_format": shown}))
    table = cells(read(out.getvalue()))
    assert (table["soak"], table["settle"]) == ([129_600], [12.5])
    assert table["clock"][0].endswith("12:00:00")


def test_a_workbook_may_have_backslashes_in_its_paths(read, cells):
    book = rezipped(workbook(data=[["a"], [1]]), name=lambda name: name.replace("/", "\\"))
    assert cells(read(book)) == {"a": [1]}


@pytest.mark.parametrize(
    "options", [{}, {"use_dictionary": False, "column_encoding": {"t": "DELTA_BYTE_ARRAY"}}]
)
def test_rare_types_and_encodings_of_parquet_are_read(read, cells, options):
    columns = {
        "wide": pa.array([Decimal("1.5")], pa.decimal256(50, 2)),
        "half": pa.array(np.array([2.5], np.float16)),
        "map": pa.array([[("k", 1)]], pa.map_(pa.string(), pa.int8())),
        "none": pa.nulls(1),
        "t": ["x"],
    }
    pq.write_table(pa.table(columns), out := io.BytesIO(), **options)
    assert cells(read(out.getvalue())) == {
        "wide": [1.5],
        "half": [2.5],
        "map": ["[…]"],
        "none": [None],
        "t": ["x"],
    }


@pytest.mark.parametrize("columns", [{"a": np.arange(50) / 7, "t": ["x", "y"] * 25}, {"list": [[1, 2]]}])
def test_a_corrupt_page_or_footer_is_an_error_that_names_its_cause(read, cells, columns):
    frame = pl.DataFrame(columns)
    pq.write_table(frame.to_arrow(), out := io.BytesIO(), compression=None, store_schema=False)
    content, causes = out.getvalue(), set()
    for at in range(5, len(content) - 8):
        try:
            cells(read(content[:at] + bytes([content[at] ^ 0x10]) + content[at + 1 :]))
        except (InvalidInput, TooLarge, UnsupportedType) as error:
            causes.add(error.detail)
    assert len(causes) > 3


@pytest.mark.parametrize("names", [["wave"], ["a", "wave", "b"]])
def test_a_list_keeps_its_place_among_the_columns(read, cells, tmp_path, names):
    frame = pl.DataFrame({"a": [1, 2], "wave": [[0.5], [1.5]], "b": [3, 4]})[names]
    expected = {"a": [1, 2], "wave": ["[…]"] * 2, "b": [3, 4]}
    (tmp_path / "file").write_bytes(parquet(frame))
    (piece,) = pieces(tmp_path / "file", FileOptions())
    for table in (read(parquet(frame)), piece()):
        assert list(cells(table).items()) == [(name, expected[name]) for name in names]
