"""Which part each row tests."""

import subprocess
import sys

import pytest

from polylogit.tables.cells import table_of
from polylogit.tables.roles.identity import identity_of


def test_tags_are_text_as_it_was_written(read):
    found = identity_of(read("Serial No,Lot,Wafer,SITE_NUM,vdd\n007,0042,03,1,1.8\n,0042,03,2,1.7\n"))
    texts = [found.texts(tag) for tag in ("id", "lot", "wafer", "site", "x")]
    assert texts == [["007", None], ["0042"] * 2, ["03"] * 2, ["1", "2"], None]


def test_rows_as_objects_have_tags_too():
    found = identity_of(table_of([{"id": "007", "site": 3.0, "vdd": 1.8}, {"id": 8, "site": 4, "vdd": 1.7}]))
    assert (found.texts("id"), found.texts("site")) == (["007", "8"], ["3", "4"])


def test_a_retest_of_a_die_is_the_same_part_under_a_new_identifier(read):
    rows = "1,1,5,6,1.8\n2,1,5,7,1.8\n3,1,5,6,1.8\n1,2,5,6,1.8\n9,2,,,1.8\n9,2,,,1.8\n,2,,,1.8\n"
    keys = identity_of(read("PART_ID,wafer,X_COORD,Y_COORD,vdd\n" + rows)).parts()
    assert [keys.index(key) for key in keys[:-1]] == [0, 1, 0, 3, 4, 4]
    assert keys[-1] is None


@pytest.mark.parametrize("header", ["Id,Vd", "x,y", "die_temp,head_loss", "Unnamed: 0,vdd"])
def test_scores_and_row_numbers_are_no_tags(read, header):
    first = "0.5" if header == "Id,Vd" else "1"
    assert identity_of(read(f"{header}\n{first},2\n3,4\n")).tags == {}


def test_a_model_s_feature_is_never_the_identifier(train, line):
    stored = train(line.rename(columns={"idd": "Id"})).stored
    assert identity_of(table_of([{"Id": 42, "vdd": 1.8, "lot": "L1"}]), stored).tags == {"lot": "lot"}


def test_finding_tags_does_not_import_polars():
    code = "import sys, polylogit.tables.roles.identity; assert 'polars' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
