"""A column's role follows from its cells and its place, whatever it is called."""

import numpy as np
import polars as pl
import pytest

from polylogit.errors import InvalidInput
from polylogit.schemas.options import TrainOptions
from polylogit.tables.training.inspection import inspect

ROWS = 300
RANDOM = np.random.default_rng(0)
IDD, VDD = RANDOM.normal(42, 3, ROWS).round(2), RANDOM.normal(1.8, 0.03, ROWS).round(4)
GOOD = IDD < 45
RESULTS = np.where(GOOD, "PASS", "FAIL")
BLOCKS = np.arange(ROWS) // 50
SHUFFLED = RANDOM.permutation(ROWS)
LOT = "lot, batch or wafer"


@pytest.fixture
def csv(read):
    def csv(*columns, header=True):
        """Columns as (name, cells)."""
        frame = pl.DataFrame([pl.Series(str(place), cells) for place, (_, cells) in enumerate(columns)])
        names = ",".join(name for name, _ in columns) + "\n"
        return read((names if header else "") + frame.write_csv(include_header=False))

    return csv


@pytest.fixture
def role(csv):
    def role(name, cells, first=True):
        columns = [(name, cells), ("vdd", VDD)]
        table = csv(*(columns if first else columns[::-1]), ("result", RESULTS))
        found = inspect(table, None, TrainOptions(), impute=False, max_features=9)
        column = found.columns[0 if first else 1]
        asked = [choice.value for question in found.questions for choice in question.choices]
        return "asked" if column.name in asked else column.reason or column.role

    return role


@pytest.mark.parametrize("first", [True, False])
@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("particle number", RANDOM.poisson(4000, ROWS)),
        ("particle number", RANDOM.lognormal(9, 1, ROWS).astype(int)),
        ("leak_no", RANDOM.integers(0, 500, ROWS)),
        ("leak_no", np.random.default_rng(1).integers(0, 50_000, ROWS)),
        ("leak_no", IDD.argsort().argsort()),
        ("Reynolds Nr", RANDOM.normal(500_000, 40_000, ROWS).astype(int)),
        ("adc", RANDOM.normal(30_000, 4000, ROWS).astype(int)),
        ("adc", 1000 + 29 * IDD.argsort().argsort()),
        ("Id", (IDD * 100).astype(int)),
        ("charge", RANDOM.normal(1500, 5, ROWS).astype(int)),
        ("LOS", RANDOM.poisson(4, ROWS)),
        ("clock", 1000 * (1 + BLOCKS)),
    ],
)
def test_whole_numbers_that_were_measured_are_scores(role, name, cells, first):
    assert role(name, cells, first) == "score"


@pytest.mark.parametrize(
    ("name", "cells", "first"),
    [
        ("case", (10 ** RANDOM.uniform(3, 9, ROWS)).astype(int), True),
        ("case", RANDOM.integers(1000, 10**9, ROWS), True),
        ("case", 1000 + RANDOM.permutation(9000)[:ROWS], True),
        ("case", 5000 + RANDOM.integers(1, 9, ROWS).cumsum(), True),
        ("order no", SHUFFLED, False),
        ("order no", RANDOM.integers(0, 4, ROWS).cumsum(), False),
        ("code", [f"{row + 100}A" for row in range(ROWS)], False),
        ("code", [f"W{row % 7}X{row}.01" for row in SHUFFLED], False),
    ],
)
def test_numbers_that_were_issued_are_identifiers(role, name, cells, first):
    assert role(name, cells, first) == "identifier"


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("", np.arange(ROWS) % 25),
        ("", np.arange(ROWS) % 4),
        ("Unnamed: 0", SHUFFLED % 25),
        ("index", np.arange(ROWS) % 25 * 3),
        ("__index_level_0__", np.arange(ROWS) % 25),
        ("Zeile", np.concatenate([np.arange(1, rows + 1) for rows in (40, 90, 70, 20, 80)])),
        ("", ["a", "b", "c"] * 100),
    ],
)
def test_an_index_is_left_out_although_it_restarts(role, name, cells):
    assert role(name, cells) == "identifier"


def test_an_index_may_have_two_levels_or_no_header(csv, plan):
    index, rest = ("", np.arange(ROWS) % 25), [("vdd", VDD), ("idd", IDD), ("result", RESULTS)]
    assert plan(csv(("", np.arange(ROWS) // 25), index, *rest)).features == ("vdd", "idd")
    assert plan(csv(index, *rest, header=False)).features == ("x2", "x3")


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("Los", [f"L{block}" for block in BLOCKS]),
        ("Los", BLOCKS),
        ("Losnummer", BLOCKS[SHUFFLED]),
        ("Los", 4711 + BLOCKS[SHUFFLED]),
        ("Chargen-Nr.", ["A", "B"] * 150),
        ("批号", [f"24A{block:03}" for block in BLOCKS[SHUFFLED]]),
        ("tétel", [f"24A{block:03}" for block in BLOCKS]),
        ("Auftrag", 240_117 + BLOCKS),
        ("origin", [f"LOT-{block}" for block in BLOCKS[SHUFFLED]]),
    ],
)
def test_a_lot_is_known_in_any_language(role, name, cells):
    assert role(name, cells, first=False) == LOT


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("tester", [f"T{block:02}" for block in BLOCKS]),
        ("supplier", np.array(["north", "south", "east"])[BLOCKS // 2]),
        ("variant", [f"PN47{block}" for block in BLOCKS[SHUFFLED]]),
        ("product", [f"P{block // 2}00" for block in BLOCKS]),
        ("pass", ["1st", "2nd", "3rd"] * 100),
        ("pocket", ["1A", "1B", "2A"] * 100),
        ("firmware", ["FW 1.2", "FW 1.10", "FW 2.0"] * 100),
    ],
)
def test_settings_and_equipment_stay_categories(role, name, cells):
    assert role(name, cells, first=False) == "category"


@pytest.mark.parametrize(
    "written",
    [
        *(
            form.format
            for form in ("{:.2f}mils", "{:.0f}A", "{:.1f}K", "{:.0f} Grad", "I={:.2f}mA", "USD {:.0f}")
        ),
        *(
            form.format
            for form in ("{:.1f}±0.2", "{:.2f}×10^-3", "{:.3f}D-03", "({:.2f})", "<{:.0f}", "{:.2f} (P)")
        ),
        lambda score: hex(int(score * 100)),
        lambda score: f"{score:.1f}".replace(".", "k"),
        lambda score: f"00:01:{score:05.2f}",
        lambda score: f"{score:.0f}{'mA' if score < 42 else 'mV'}",
    ],
)
def test_a_measurement_in_any_notation_is_read_or_asked_about(role, written):
    assert role("drain", list(map(written, IDD[SHUFFLED])), first=False) in ("score", "asked")


@pytest.mark.parametrize(("good", "bad", "header"), [("B", "M", True), ("B", "M", False), (2, 4, True)])
def test_the_only_column_that_holds_the_accept_label_is_the_label(csv, plan, good, bad, header):
    columns = ("case", 8000 + 977 * SHUFFLED), ("finding", np.where(GOOD, good, bad)), ("a", IDD), ("b", VDD)
    table = csv(*columns, header=header)
    found = plan(table, accept_label=good)
    assert [found.label, *found.features] == table.names[1:]


def test_a_setting_is_not_the_label_because_it_holds_the_accept_label(csv, plan):
    table = csv(("vdd", VDD), ("rank", [1, 2, 3] * 100), ("Befund", np.where(GOOD, "gut", "schlecht")))
    with pytest.raises(InvalidInput, match='No label is 1: "Befund"'):
        plan(table, accept_label=1)


def test_a_site_is_not_the_label_because_it_holds_the_accept_label(csv, plan):
    with pytest.raises(InvalidInput, match='No label is 1: "result"'):
        plan(csv(("vdd", VDD), ("result", RESULTS), ("side", [1, 2] * 150)), accept_label=1)


@pytest.mark.parametrize(
    ("name", "codes", "last"),
    [
        ("hard_bin", [1, 5, 7], "site"),
        ("SBIN", [1, *range(10, 30)], "side"),
        ("Klasse", [0, 12, 40], "Platz"),
    ],
)
def test_bin_codes_are_asked_about_rather_than_a_last_column_of_two_values(csv, plan, name, codes, last):
    bins = np.where(GOOD, codes[0], np.resize(codes[1:], ROWS))
    table = csv(("vdd", VDD), (name, bins), (last, [0, 1] * 150))
    with pytest.raises(InvalidInput, match=f"for example label={name}"):
        plan(table)
    assert plan(table, label=name, accept_label=codes[0]).features == ("vdd", last)


@pytest.mark.parametrize(
    ("heading", "verdicts", "options"),
    [
        ("result", RESULTS, {}),
        ("result", RESULTS, {"label": "result"}),
        ("Ergebnis", GOOD * 1, {}),
        ("Befund", np.where(GOOD, "gut", "schlecht"), {"label": "Befund"}),
    ],
)
@pytest.mark.parametrize("parts", [12, ROWS])
def test_a_column_for_each_part_is_called_transposed(read, plan, heading, verdicts, options, parts):
    rows = {"serial": [f"SN{row}" for row in range(ROWS)], "vdd": VDD, "idd": IDD, heading: verdicts}
    table = read("\n".join(",".join([name, *map(str, cells[:parts])]) for name, cells in rows.items()))
    with pytest.raises(InvalidInput, match="transposed"):
        plan(table, **options)
