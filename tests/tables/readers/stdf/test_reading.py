import gzip
import math
import pickle

import numpy as np
import pytest

from polylogit.errors import InvalidInput
from polylogit.schemas.options import FileOptions
from polylogit.tables.readers.stdf import framing, reading
from scripts.stdf_writer import ABORTED, FAILED, NO_VERDICT, PASSED, Writer, lot

SKIPPED = (0x10, 0)


@pytest.fixture(params="<>", ids=["little-endian", "big-endian"])
def w(request):
    return Writer(request.param)


@pytest.fixture
def stdf(read, w):
    return lambda *records, expected=(): read(b"".join([w.start(), *records, w.mrr()]), expected)


@pytest.fixture
def scores(cells):
    return lambda table: {name: cells(table)[name] for name in table.declared.tests}


def part(w, *records, flags=PASSED):
    return b"".join([w.pir(), *records, w.prr("1", flags)])


def test_a_result_belongs_to_the_open_part_of_its_head_and_site(stdf, w, cells):
    table = stdf(
        *(w.pir(1), w.pir(2), w.pir(1, head=2)),
        w.ptr(7, 2, "vdd", site=2),
        w.ptr(7, 3, head=2),
        w.ptr(7, 1),
        w.prr("b", FAILED, site=2),
        *(w.pir(2), w.prr("a"), w.ptr(7, 4, site=2), w.prr("c", head=2), w.prr("d", site=2)),
    )
    found = cells(table)
    assert dict(zip(found["PART_ID"], found["7 vdd"], strict=True)) == {"a": 1, "b": 2, "c": 3, "d": 4}
    assert (found["SITE_NUM"], found["verdict"]) == ([2, 1, 1, 2], ["fail", "pass", "pass", "pass"])
    assert not table.warnings


def test_each_test_of_a_die_is_a_row_with_its_lot_and_wafer(stdf, w, cells):
    def die(name, flags):
        return w.pir() + w.ptr(1, 1) + w.prr(name, flags, die=(3, -4))

    retest = 0x02
    table = stdf(
        w.wir("A"), die("1", FAILED), die("2", retest), w.wrr("A"), w.wir(""), die("1", 0), w.wrr("B")
    )
    found = {duty: cells(table)[name] for duty, name in table.declared.duties.items()}
    assert (found["id"], found["wafer"], found["lot"]) == ([1, 2, 1], ["A", "A", "B"], ["L1"] * 3)
    assert (found["x"], found["y"], found["verdict"]) == ([3] * 3, [-4] * 3, ["fail", "pass", "pass"])


def test_only_a_part_that_passed_to_the_end_is_good(stdf, w, cells):
    flags = [PASSED, FAILED, ABORTED, ABORTED | FAILED, NO_VERDICT | FAILED]
    table = stdf(*(part(w, w.ptr(1, 1), flags=flag) for flag in flags))
    assert cells(table)["verdict"] == ["pass", "fail", None, "fail", None]
    assert table.declared.failed.tolist() == [False, True, True, True, False]


def test_limits_and_units_are_given_once_and_are_not_scaled(stdf, w, scores):
    table = stdf(
        w.ptr(1, 0, "leak", (-(2**-20), 2**-10), "A", flags=SKIPPED, scale=6),
        part(w, w.ptr(1, 2**-12), w.ptr(2, 5, "low only", (1, None)), w.ptr(3, 5, "none", (None, None))),
        part(
            w, w.ptr(1, 2**-13, "", (7, 8), options=0x30), w.ptr(2, 6), w.ptr(3, 6, "", (-math.inf, math.inf))
        ),
    )
    assert scores(table) == {"1 leak": [2**-12, 2**-13], "2 low only": [5, 6], "3 none": [5, 6]}
    assert table.declared.limits == {"1 leak": pytest.approx((-(2**-20), 2**-10)), "2 low only": (1, None)}
    assert (table.declared.units, table.declared.varying_limits) == ({"1 leak": "A"}, set())


@pytest.mark.parametrize("limit", [0.9, 0.4])
def test_a_score_equal_to_its_limit_is_within_it_in_either_precision(stdf, w, limit):
    table = stdf(part(w, w.ptr(1, limit, "t", (limit, limit))))
    low, high = table.declared.limits["1 t"]
    assert [low, high] == sorted([limit, table.column("1 t").value(0)])


def test_of_limits_that_change_the_tightest_are_kept(stdf, w):
    ends = [(0, 9), (1, 10), (None, 8), (-1, 11), (-2, 12)]
    declared = stdf(*(part(w, w.ptr(1, 5, "t", limits)) for limits in ends)).declared
    assert (declared.limits, declared.varying_limits) == ({"1 t": (1, 8)}, {"1 t"})


def test_a_test_that_changes_its_unit_is_refused(stdf, w):
    with pytest.raises(InvalidInput, match=r"in A .* in mA"):
        stdf(*(part(w, w.ptr(1, 5, "t", (0, 9), unit)) for unit in ("A", "mA")))


@pytest.mark.parametrize("flags", [(1, 0), (2, 0), (4, 0), (8, 0), (32, 0), (0, 1), (0, 2), (0, 4)])
def test_a_result_that_is_marked_invalid_is_unreadable(stdf, w, scores, flags):
    table = stdf(
        part(w, w.ptr(1, 5, flags=flags), w.mpr(2, [5], flags=flags), w.ptr(3, 5, flags=(0x80, 0xF8)))
    )
    assert scores(table) == {"1": [math.inf], "2 [1]": [math.inf], "3": [5]}


def test_a_result_that_is_no_number_is_unreadable_and_one_not_executed_is_a_gap(stdf, w, scores):
    without_result = w.record(15, 10, w.pack("IBBBB", 1, 1, 1, 0, 0))
    records = [w.ptr(1, 5), w.ptr(1, math.nan), without_result, w.ptr(1, 0, flags=SKIPPED)]
    assert scores(stdf(*(part(w, record, w.ptr(2, 1)) for record in records)))["1"] == [
        5,
        math.inf,
        math.inf,
        None,
    ]


def test_each_pin_of_a_result_is_a_column(stdf, w, scores):
    table = stdf(
        w.pmr(4, "SDA") + w.pmr(9, "SCL"),
        part(w, w.mpr(1, [1, 2], "open", (0, 8), "V", pins=[4, 9]), w.ptr(2, 7), w.mpr(3, [5, 6], "sweep")),
        part(w, w.mpr(1, [3, 4]), w.mpr(3, [])),
        part(w, w.mpr(1, [5], "open", (0, 8), pins=[9])),
    )
    assert scores(table) == {
        "1 open [SDA]": [1, 3, None],
        "1 open [SCL]": [2, 4, 5],
        "2": [7, None, None],
        "3 sweep [1]": [5, None, None],
        "3 sweep [2]": [6, None, None],
    }
    assert table.declared.limits == {"1 open [SDA]": (0, 8), "1 open [SCL]": (0, 8)}


def test_tests_that_share_a_number_are_told_by_their_text_or_else_their_order(stdf, w, scores):
    table = stdf(
        part(w, w.ptr(1, 1, "a", (0, 2)), w.ptr(1, 2, "a", (0, 4)), w.ptr(1, 3, "b", (0, 8))),
        part(w, w.ptr(1, 4), w.ptr(1, 5), w.ptr(1, 6)),
        part(w, w.ptr(1, 7, "b")),
        part(w, w.ptr(1, 0, "a", flags=SKIPPED), w.ptr(1, 8, "a")),
    )
    assert scores(table) == {"1 a": [1, 4, None, None], "1 a #2": [2, 5, None, 8], "1 b": [3, 6, 7, None]}
    assert table.declared.limits == {"1 a": (0, 2), "1 a #2": (0, 4), "1 b": (0, 8)}


def test_a_test_that_passing_parts_skip_is_optional(stdf, w):
    def ran(*numbers, flags=PASSED):
        return part(w, *(w.ptr(number, 1) for number in numbers), flags=flags)

    table = stdf(ran(1, 2, 3) * 97, ran(1, 2) * 2, ran(1, 3), ran(1, flags=FAILED) * 20)
    assert table.declared.optional == ["3"]


def test_parts_without_results_are_counted_in_training_and_answered_in_deciding(stdf, w, cells):
    records = part(w), part(w, w.ptr(1, 5, "a")), part(w, flags=FAILED), part(w)
    training, deciding = stdf(*records), stdf(*records, expected=["1 a", "2 never ran"])
    assert (training.rows, training.line(0)) == (1, 2)
    assert training.declared.without_results == {"accept": 2, "reject": 1}
    assert (cells(deciding)["1 a"], cells(deciding)["2 never ran"]) == ([None, 5, None, None], [None] * 4)


def test_results_of_an_abandoned_part_go_to_no_other(stdf, w, scores):
    table = stdf(w.pir(), w.ptr(1, 9), w.ptr(2, 9), part(w, w.ptr(1, 5)))
    assert (scores(table), table.warnings) == (
        {"1": [5]},
        ["Skipped 2 test records outside any finished part."],
    )


def test_records_of_other_kinds_are_passed_over(stdf, w, scores):
    others = w.record(50, 30, b"\x02hi") + w.record(180, 1, b"\x0f\x0a" * 9) + w.record(99, 9, b"")
    assert scores(stdf(part(w, others, w.ptr(1, 5), others))) == {"1": [5]}


def test_blocks_and_pieces_give_the_same_table_as_the_whole(tmp_path, monkeypatch, cells):
    (path := tmp_path / "lot").write_bytes(b"".join(lot(60, [(name, 1, 2, "V") for name in "abcdef"])))
    whole = reading.read(path, FileOptions(), 2**30, ())
    monkeypatch.setattr(framing, "BLOCK_BYTES", 500)
    monkeypatch.setattr(reading, "ONE_PIECE_BYTES", 0)
    pieces = [pickle.loads(pickle.dumps(piece))() for piece in reading.pieces(path, FileOptions(), 16)]
    assert len(pieces) > 2
    assert {name: [cell for piece in pieces for cell in cells(piece)[name]] for name in whole.names} == cells(
        whole
    )
    assert (pieces[-1].declared.limits, pieces[-1].line(pieces[-1].rows - 1)) == (whole.declared.limits, 60)


@pytest.mark.parametrize(
    ("name", "rows", "bad", "unlogged"), [("lot2", 784, 81, 785), ("lot3", 809, 108, 810)]
)
def test_a_real_wafer_holds_what_is_known_of_it(read, reference_data, name, rows, bad, unlogged):
    table = read(gzip.decompress((reference_data / "datalogs" / f"{name}.stdf.gz").read_bytes()))
    declared = table.declared
    assert (table.rows, declared.failed.sum(), sum(declared.without_results.values())) == (
        rows,
        bad,
        unlogged,
    )
    assert (len(declared.tests), len(declared.optional), table.warnings) == (74, 20, [])
    for test, (low, high) in declared.limits.items():
        good = table.column(test).numbers[~declared.failed]
        assert not np.any((good < (-math.inf if low is None else low)) | (good > high))
