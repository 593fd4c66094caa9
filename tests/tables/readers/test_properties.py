import csv
import io

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from polylogit.errors import PolylogitError
from polylogit.tables.decided import decided_csv

quick = settings(max_examples=100, derandomize=True, deadline=None, database=None)
scores = st.none() | st.floats(allow_nan=False, allow_infinity=False)
FRAGMENTS = [
    *',;\t "\n\r-.#=',
    "\n",
    ",",
    "1",
    "2.5",
    "1,234",
    "a",
    "PASS",
    "FAIL",
    "Total",
    "mV",
    "é",
    "\0",
    "1e999",
]


@quick
@given(
    rows=st.lists(st.tuples(scores, scores), min_size=1, max_size=8),
    marks=st.sampled_from([",.", ";.", ";,", "\t.", "\t,", "|."]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    expected=st.sampled_from([(), ("µA", "gain")]),
)
def test_whatever_the_csv_module_writes_is_read_back(
    read, cells, rows, marks, line_end, encoding, quoting, expected
):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=marks[0], lineterminator=line_end, quoting=quoting)
    writer.writerow(["serial", "µA", "gain"])
    for at, row in enumerate(rows):
        writer.writerow([f"S{at}", *("" if x is None else f"{x:.17e}".replace(".", marks[1]) for x in row)])
    table = cells(read(text.getvalue().encode(encoding), expected))
    assert list(zip(table["µA"], table["gain"], strict=True)) == rows


@quick
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=40).map("".join) | st.binary(max_size=40))
def test_any_file_gets_an_answer_for_each_row_or_a_message(read, plan, content):
    message = "none needed."
    try:
        table = read(content)
        decided = decided_csv(table, {"probability": np.zeros(table.rows)}).decode()
        assert len(list(csv.reader(io.StringIO(decided), delimiter=table.style.delimiter))) == table.rows + 1
        plan(table)
    except PolylogitError as error:
        message = error.detail
    assert message.endswith(".")
