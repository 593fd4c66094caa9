"""Whatever holds pandas' data, each score meets its own name and its own label."""

import io
import json

import pandas as pd
import polars as pl
import pytest

from polylogit.errors import InvalidInput
from polylogit.tables.cells import is_one_part, table_of, unwrapped
from polylogit.tables.sending import as_json, as_parquet

TWO = {"vdd": [1.8, 1.81], "idd": [42, 52]}
LEVELS = [("dc", "vdd"), ("dc", "idd"), ("result", "")]


@pytest.mark.parametrize("names", [[1001, 1002], [405.5, 450.0], LEVELS[:2]])
def test_a_row_is_matched_by_names_that_are_not_text(line, train, names):
    frame = line[["vdd", "idd"]].set_axis(pd.Index(names), axis=1)
    model = train(frame, line["result"])
    row = frame.iloc[0, ::-1]
    expected = model.predict([line["vdd"][0], line["idd"][0]]).probability
    for part in (row, row.to_dict(), json.loads(as_json(unwrapped(row)))):
        assert model.predict(part).probability == pytest.approx(expected)
    assert model.predict([row, row]).probability == pytest.approx([expected] * 2)


def test_columns_that_count_from_zero_are_names_to_a_model_that_has_them(line, train):
    model = train(line[["vdd", "idd"]].set_axis([1, 0], axis=1), line["result"])
    assert list(model.predict(pd.DataFrame([[40, 1.8], [50, 1.8]])).decision) == ["accept", "reject"]


@pytest.mark.parametrize("holder", [lambda frame: frame, lambda frame: dict(frame.items())])
def test_labels_and_weights_are_paired_by_index(line, train, holder):
    scores, weights = line[["vdd", "idd"]], line["idd"] / 42
    straight = train(scores, line["result"].to_numpy(), sample_weight=weights.to_numpy())
    shuffled = line["result"].sample(frac=1, random_state=1)
    model = train(holder(scores), shuffled, sample_weight=weights[::-1])
    assert model.card.weights == pytest.approx(straight.card.weights)


@pytest.mark.parametrize("index", [[1, 2], [0, 0], ["0", "1"]])
def test_an_index_that_does_not_pair_is_refused(train, index):
    with pytest.raises(InvalidInput, match='index of "labels"'):
        train(pd.DataFrame(TWO), pd.Series([1, 0], index))


def test_the_client_sends_series_in_the_order_of_the_scores():
    frame, labels = pd.DataFrame(TWO, [7, 9]), pd.Series([0, 1], [9, 7])
    sent = pl.read_parquet(io.BytesIO(as_parquet(frame, {"labels": labels})))
    assert sent["passed"].to_list() == [1, 0]
    columns = {"vdd": frame["vdd"], "idd": frame["idd"][::-1]}
    assert json.loads(as_json({"scores": columns, "labels": labels})) == {"scores": TWO, "labels": [1, 0]}


@pytest.mark.parametrize("index", [[0, 1], ["S1", "S2"]])
@pytest.mark.parametrize("orient", ["columns", "index", "split", "records", "table", "tight", "series"])
def test_every_orient_of_pandas_is_the_same_parts(orient, index):
    frame = pd.DataFrame(TWO, index)
    scores = (
        frame.to_dict(orient) if orient in ("tight", "series") else json.loads(frame.to_json(orient=orient))
    )
    assert not is_one_part(scores, list(TWO))
    table = table_of(scores, list(TWO))
    assert {name: table.column(name).numbers.tolist() for name in TWO} == TWO


def test_cells_under_row_keys_are_paired_by_key(cells):
    table = table_of({"vdd": {"0": 1.8, "1": 1.9}, "idd": {"1": 52, "0": 42}})
    assert cells(table) == {"vdd": [1.8, 1.9], "idd": [42, 52]}
    assert is_one_part({"vdd": 1.8, "idd": 42, "station": {"name": "FT2"}}, list(TWO))


@pytest.mark.parametrize("index", [None, "serial", False])
@pytest.mark.parametrize("kind", ["csv", "parquet", "excel"])
def test_names_of_several_levels_match_the_frames_own_files(line, train, tmp_path, kind, index):
    frame = line.set_axis(pd.MultiIndex.from_tuples(LEVELS), axis=1).rename_axis(index or None)
    model, path = train(frame), tmp_path / f"parts.{kind.replace('excel', 'xlsx')}"
    getattr(frame.head(30), f"to_{kind}")(path, index=index is not False or kind == "excel")
    assert model.predict(path).probability == pytest.approx(model.predict(frame.head(30)).probability)


def test_the_upper_level_tells_names_apart_that_repeat(read):
    assert read("dc,dc,ac\nvdd,idd,vdd\n1.5,2.5,3.5\n").names == ["dc vdd", "dc idd", "ac vdd"]


def test_the_index_in_a_parquet_file_is_no_column(line, read):
    frame = pd.concat([line.head(25)] * 12)
    assert read(frame.to_parquet()).names == ["vdd", "idd", "result"]
    assert "__index_level_0__" in read(frame.to_parquet(), ["vdd", "__index_level_0__"])
    assert read(frame.rename_axis("socket").to_parquet()).index_columns == ["socket"]


def test_a_named_index_is_no_score_whole_or_in_pieces(line, train, tmp_path):
    pd.concat([line.head(50)] * 6).rename_axis("socket").to_parquet(path := tmp_path / "parts.parquet")
    assert train(path).card.features == train(tmp_path).card.features == ["vdd", "idd"]


def test_one_is_true_among_flags(line, train):
    hot = line.index % 2 == 0
    for flags, options in ((hot, {}), (hot * 1, {"categorical": ["hot"]})):
        model = train(line.assign(hot=flags), **options)
        same = [model.predict([1.8, 44, flag]).probability for flag in (True, 1, "1", "TRUE")]
        many = model.predict({"vdd": [1.8] * 3, "idd": [44] * 3, "hot": [1, 0, 2]})
        assert same == pytest.approx([many.probability[0]] * 4)
        assert many.probability[1] == pytest.approx(model.predict([1.8, 44, False]).probability)
        assert many.reason[2] == "unseen_category:hot"
