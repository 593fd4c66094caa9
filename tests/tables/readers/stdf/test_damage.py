import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from polylogit.errors import InvalidInput, PolylogitError, TooLarge, UnsupportedType
from polylogit.tables.readers.stdf import results
from scripts.stdf_writer import FAILED, Writer

w = Writer()


def records_of(part):
    """Every result names its part: part 3 has 3.25, 3.5 and 3.75."""
    limits = (0, 99) if part == 1 else None
    pins = w.mpr(2, [part + 0.5, part + 0.75], "pins", limits, "V", pins=[1, 2])
    return [w.pir(), w.ptr(1, part + 0.25, "vdd", limits, "V"), pins, w.prr(str(part), FAILED)]


PARTS = [b"".join(records_of(part)) for part in range(1, 7)]
FILE = w.start() + b"".join(PARTS) + w.mrr()


@pytest.mark.parametrize("filler", [b"", bytes(300)], ids=["cut", "cut and filled with zeros"])
def test_a_file_that_was_cut_off_gives_its_finished_parts(read, cells, filler):
    before = w.start() + b"".join(PARTS[:2])
    for cut in [*range(0, len(PARTS[2]) - 22, 7), *range(len(PARTS[2]) - 22, len(PARTS[2]))]:
        table = read(before + PARTS[2][:cut] + filler)
        assert (cells(table)["1 vdd"], cells(table)["verdict"]) == ([1.25, 2.25], ["fail", "fail"])
        assert "cut off after 2 parts" in table.warnings[0]


def test_zeros_after_a_whole_file_change_nothing(read):
    table = read(FILE + bytes(1001))
    assert (table.rows, table.warnings) == (6, [])


@pytest.mark.parametrize(
    "record",
    [
        w.record(15, 10, w.ptr(1, 5)[4:14]),
        w.record(15, 10, w.ptr(1, 5, "a long name")[4:20]),
        w.record(15, 15, w.pack("IBBBBHHf", 1, 1, 1, 0, 0, 0, 65535, 5)),
        w.record(5, 20, b"\1\1"),
        w.record(15, 10, w.ptr(1, 5)[4:] + PARTS[0]),
        bytes(40),
    ],
    ids=["half a result", "half a text", "a false count", "no verdict", "a false length", "a hole"],
)
def test_a_damaged_record_is_refused_with_its_place(read, record):
    before = w.start() + w.pir()
    with pytest.raises(InvalidInput, match=f"damaged at byte {len(before)}:"):
        read(before + record + b"".join(PARTS) + w.mrr())


@pytest.mark.parametrize(
    ("content", "error", "cause"),
    [
        (FILE[:5], InvalidInput, "first record"),
        (w.start(), InvalidInput, "no finished part"),
        (w.start() + w.pir() + w.prr("1") + w.mrr(), InvalidInput, "no parametric results"),
        (FILE[:5] + b"\3" + FILE[6:], UnsupportedType, "V3"),
        (FILE[:4] + b"\0" + FILE[5:], UnsupportedType, "VAX"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_without_usable_parts_says_why(read, content, error, cause):
    with pytest.raises(error, match=cause):
        read(content)


def test_a_small_file_cannot_stand_for_a_vast_table(read, monkeypatch):
    monkeypatch.setattr(results, "SPARSE_CELLS", 0)
    with pytest.raises(TooLarge, match="absent"):
        read(w.start() + b"".join(w.pir() + w.ptr(number, 1) + w.prr("1") for number in range(200)))


@settings(max_examples=120)
@given(st.integers(6, len(FILE) - 1), st.integers(0, 150), st.binary(max_size=3))
def test_damage_is_refused_or_spoils_no_part_but_those_it_touches(read, cells, at, lost, gained):
    try:
        found = cells(read(FILE[:at] + gained + FILE[at + lost :]))
    except PolylogitError:
        return
    parts, scores = found.get("PART_ID", []), found.get("1 vdd", [])
    scored = [part for part, result in zip(parts, scores, strict=False) if result not in (None, math.inf)]
    right = [part for part, result in zip(parts, scores, strict=False) if result and result - 0.25 == part]
    assert len(scored) - len(right) <= 1
