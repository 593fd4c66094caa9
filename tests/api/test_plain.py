"""The decoder that is made for a model reads just what the general reader does, or leaves it to that."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import polylogit
from polylogit.api.answering.plain import read_plain
from polylogit.errors import InvalidInput
from polylogit.model.loaded import LoadedModel
from polylogit.record.identity import Identity, given_in_json, identity_of

NAMES = ["vdd", "handler", "idd"]


def trained(names):
    random = np.random.default_rng(0)
    columns = {name: random.normal(size=80).tolist() for name in names}
    columns["handler"] = ["north", "south"] * 40
    labels = np.array(columns[names[0]]) + random.normal(size=80) > 0
    return LoadedModel(polylogit.train(columns, labels, degree=1, lambda_=1).stored)


@pytest.fixture(scope="module")
def model():
    return trained(NAMES)


def read(model, scores, **fields):
    return read_plain(lambda name: model, json.dumps({"model": "m", "scores": scores, **fields}).encode())


@pytest.mark.parametrize(
    ("scores", "rows", "single"),
    [
        ([1, "south", 2.5], [[1, 1, 2.5]], True),
        ({"idd": 2.5, "vdd": None, "handler": " North"}, [[np.nan, 0, 2.5]], True),
        ([[1, "south", 2], [3, "north", None]], [[1, 1, 2], [3, 0, np.nan]], False),
        ([{"vdd": 1, "handler": "south", "idd": 2}], [[1, 1, 2]], False),
        ({"idd": [2, 4], "vdd": [1, 3], "handler": ["south", "north"]}, [[1, 1, 2], [3, 0, 4]], False),
    ],
)
def test_each_shape_is_read_without_a_table(model, scores, rows, single):
    batch = read(model, scores)[2]
    np.testing.assert_array_equal(batch.scores.T, rows)
    assert batch.single == single


odd = st.sampled_from([None, True, "1.5", "", "east", "north", 1, 10**400, [], [1], {}])
number, level = (st.one_of(*[st.sampled_from(usual)] * 3, odd) for usual in ([0, 1.5], ["north", "SOUTH"]))
listed = st.tuples(number, level, number).map(list)
named = listed.map(lambda cells: dict(zip(NAMES, cells, strict=True)))
columns = st.lists(listed, min_size=1, max_size=2).map(
    lambda rows: dict(zip(NAMES, map(list, zip(*rows, strict=True)), strict=True))
)
ragged = st.fixed_dictionaries(dict.fromkeys(NAMES, st.lists(number | level, max_size=2) | level))


@settings(max_examples=500, derandomize=True)
@given(listed | named | columns | ragged | st.lists(listed | named | number | level, max_size=6))
def test_whatever_it_reads_a_table_reads_alike(model, scores):
    if plain := read(model, scores):
        general = model.read(scores, with_table=True)
        np.testing.assert_array_equal(plain[2].scores, general.scores)
        assert plain[2].single == general.single


@settings(max_examples=300, derandomize=True)
@given(columns | ragged, st.sampled_from([{}, {"serial": ["a"]}, {"serial": ["a", "b"]}, {"VDD": [1]}]))
def test_columns_beside_others_are_read_as_a_table_reads_them(model, scores, others):
    def outcome(with_table):
        try:
            return model.read(scores | others, with_table).scores.tobytes()
        except InvalidInput as error:
            return error.detail

    assert outcome(with_table=False) == outcome(with_table=True)


@pytest.mark.parametrize("fields", [{"explain": 1}, {"record": "no"}, {"explian": True}])
def test_a_wrong_field_is_left_to_the_general_reader(model, fields):
    assert read(model, [1, "south", 2], **fields) is None


def test_a_long_serial_number_is_not_rounded(model):
    assert read(model, [1, "south", 2], id=10**25 + 1)[1].id == 10**25 + 1


def test_only_the_documents_own_model_counts(model):
    body = b'{"model": "a", "scores": [1, "south", 2], "model": "b"}'
    assert read_plain(lambda name: model, body) is None


def test_a_name_with_a_quote_still_leaves_lists_readable():
    assert read(trained(['gap 1"', "handler"]), [1, "south"])[2].scores.tolist() == [[1], [1]]


@pytest.mark.parametrize(
    ("shape", "fits"), [((300,), True), ((4, 300), True), ((600,), False), ((600, 2), False)]
)
def test_a_long_list_of_numbers_must_have_the_models_width(shape, fits):
    random = np.random.default_rng(0)
    parts, scores = random.normal(size=(80, 300)), random.normal(size=shape)
    wide = polylogit.train(parts, parts[:, 0] > 0, degree=1, lambda_=1, validate=False)
    plain = read(wide, scores.tolist())
    assert bool(plain) == fits
    if fits:
        np.testing.assert_array_equal(plain[2].scores.T, np.atleast_2d(scores))
        assert plain[2].single == (len(shape) == 1)


tag = st.sampled_from(["007", " a ", "", None, 7, 10**25, 1.5, True, ["a"], ["a", "b"]])
tags = st.dictionaries(st.sampled_from(["id", "lot", "wafer", "site", "ID"]), tag, max_size=2)


@settings(max_examples=500, derandomize=True)
@given(st.sampled_from(["part", "columns", "rows"]), st.lists(tags, min_size=1, max_size=2))
def test_names_among_the_scores_are_read_as_the_general_reader_does(model, form, each):
    part = {"vdd": 1, "handler": "south", "idd": 2}
    two = {name: [cell] * 2 for name, cell in part.items()}
    scores = {"part": part | each[0], "columns": each[0] | two, "rows": [part | own for own in each]}[form]

    def outcome(plain):
        try:
            batch = plain[2] if plain else model.read(scores)
            given = plain[3] if plain else given_in_json(model, scores, batch)
            return identity_of(given, batch.scores.shape[1]), batch.scores.tolist(), batch.single
        except InvalidInput:
            return "refused"

    assert outcome(read(model, scores)) == outcome(None)


def test_rows_that_name_their_parts_need_no_table(model):
    rows = [{"id": "007", "site": site, "vdd": 1, "handler": "south", "idd": 2} for site in (1, 2)]
    assert identity_of(read(model, rows)[3], 2) == Identity(id=["007", "007"], site=["1", "2"])
