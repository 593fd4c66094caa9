import time
from decimal import Decimal

from polylogit.tables.cells import read_cell, table_of


def test_decimals_read_as_floats_do(cells):
    column = [Decimal(text) for text in ("1.5", "NaN", "Infinity", "1e999")]
    assert cells(table_of({"a": column})) == {"a": [1.5, None, "inf", "inf"]}


def test_a_long_run_of_digits_is_read_at_once():
    text, start = "1" * 30_000 + "x", time.process_time()
    assert read_cell(text) == text
    assert time.process_time() - start < 1
