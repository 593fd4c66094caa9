import csv
import io

import numpy as np
import pytest

from polylogit.tables.cells import table_of
from polylogit.tables.decided import decided_csv
from polylogit.tables.values import column_of

ANSWERS = {
    "decision": column_of("decision", ["accept", "review"]),
    "probability": np.array([0.75, np.nan]),
    "reason": column_of("reason", [None, "missing:a"]),
    "model": "chips:1",
}


def rows(table):
    return list(csv.reader(io.StringIO(decided_csv(table, ANSWERS).decode())))


def test_cells_come_back_as_they_were_written(read):
    assert decided_csv(read('serial,a,note\n007,-1.50,"x, y"\n008,NA,\n'), ANSWERS).decode() == (
        "serial,a,note,decision,probability,reason,model\n"
        '007,-1.50,"x, y",accept,0.75,,chips:1\n'
        "008,NA,,review,,missing:a,chips:1\n"
    )


def test_a_european_file_still_opens_in_its_spreadsheet(read):
    assert decided_csv(read("µA;b\n-1,5;2\n;3\n".encode("cp1252")), ANSWERS).decode() == (
        "\ufeffµA;b;decision;probability;reason;model\n"
        "-1,5;2;accept;0,75;;chips:1\n"
        ";3;review;;missing:a;chips:1\n"
    )


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)"])
def test_formulas_stay_text_and_negative_numbers_stay_numbers(read, text):
    for table in (read(f"=a,b\n-1.5,1\n{text},2\n", ["=a", "b"]), table_of({"=a": [-1.5, text]})):
        assert [row[0] for row in rows(table)] == ["'=a", "-1.5", f"'{text}"]


def test_json_scores_are_written_as_a_person_would():
    assert [row[:2] for row in rows(table_of([[1, 0.25], [None, "OVLD"]]))] == [
        ["x1", "x2"], ["1", "0.25"], ["", "OVLD"],
    ]  # fmt: skip


def test_an_earlier_decision_is_kept_under_another_name(read):
    header, first, _ = rows(read("a,decision\n1,reject\n2,reject\n"))
    assert list(zip(header, first, strict=True))[1:3] == [
        ("input_decision", "reject"),
        ("decision", "accept"),
    ]
