import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from polylogit.errors import InvalidInput
from polylogit.schemas.arrays import MARK, WORTH_BYTES, cut_numbers, parse_with_arrays

numbers = st.integers(-9, 9) | st.floats(allow_nan=False)
cells = numbers | numbers | numbers | st.sampled_from([None, True, "1", "[,]", [], [1], [1, 2], {}])
rows = st.lists(st.lists(numbers, min_size=1, max_size=3) | st.lists(cells, max_size=2) | cells, max_size=4)


def parsed(document, **style):
    return parse_with_arrays(json.dumps(document, **style).encode().ljust(WORTH_BYTES))


def same(got, expected):
    if isinstance(got, np.ndarray):
        return got.tolist() == expected and "true" not in json.dumps(expected)
    if isinstance(got, dict):
        return got.keys() == expected.keys() and all(same(got[name], expected[name]) for name in got)
    return json.dumps(got) == json.dumps(expected)


@settings(max_examples=500)
@given(
    rows | st.dictionaries(st.sampled_from(["a", "[b"]), st.lists(cells)),
    rows,
    st.sampled_from(["x", "[[,],[,]]"]),
)
def test_arrays_hold_just_what_the_json_says(scores, labels, model):
    document = {"model": model, "scores": scores, "labels": labels}
    assert same(parsed(document), document)


@pytest.mark.parametrize(
    "scores",
    [
        [[1, 2], [3], [4, 5, 6]],
        [[1, 2], [[3], 4]],
        [[1], 2],
        {"a": [[1], [2]]},
        [[1, 2], [[3, 4], 5], 6],
        [[1], [], [2, 3]],
        [[1], [2, 3], []],
        [[1, 2], [3, 4, 5], [6]],
    ],
)
def test_rows_that_only_add_up_are_not_reshaped(scores):
    assert parsed({"scores": scores}) == {"scores": scores}


def test_plain_rows_become_an_array():
    fields = parsed({"features": ["T [K]", "b"], "scores": [[1, 2.5], [3, 4], [5, 6]], "labels": [0, 1, 1]})
    assert (fields["scores"].shape, fields["labels"]) == ((3, 2), [0, 1, 1])


@pytest.mark.parametrize("style", [{"separators": ",:"}, {"indent": 4}, {"indent": "\t"}])
@pytest.mark.parametrize("width", [1, 2, 5])
def test_rows_become_an_array_however_they_are_laid_out(style, width):
    scores = np.arange(4.0 * width).reshape(4, width)
    assert np.array_equal(
        parsed({"scores": scores.tolist(), "ignore": ["a", "b"]}, **style)["scores"].data, scores
    )


@settings(max_examples=500)
@given(
    st.lists(st.recursive(st.just(1), lambda inner: st.lists(inner, max_size=3), max_leaves=4), max_size=4)
)
def test_no_nesting_of_numbers_is_flattened(scores):
    assert same(parsed({"scores": scores}), {"scores": scores})


@pytest.mark.parametrize(
    "rows",
    [
        "[[1,2]3,[4,5]]",
        "[[1,]2,[3,4]]",
        "[[1,2],3[,4]]",
        "[1[,2],[3,4]]",
        "[[1,2],[3,]4]",
        "[[1 1],[2]]",
        "[[01],[2]]",
        "[[1],[2]",
    ],
)
def test_what_is_no_json_is_refused(rows):
    with pytest.raises(InvalidInput, match="not valid JSON"):
        parse_with_arrays(f'{{"scores": {rows}}}'.encode().ljust(WORTH_BYTES))


def test_only_the_documents_own_scores_become_an_array():
    document = {"policy": {"scores": [[1], [2]]}, "scores": [[3], [4]]}
    assert parsed(document) == document


def test_many_rows_are_read_whole_and_in_order():
    scores = np.random.default_rng(0).normal(size=(9000, 3))
    assert parsed({"scores": scores.tolist()})["scores"].tobytes() == scores.tobytes()


@pytest.mark.parametrize(
    ("body", "numbers"),
    [
        ('{"inputs": [{"data": [1, 2.5e0, -3]}]}', [1, 2.5, -3]),
        ('{"data": [[1], [2]], "id": ["a]"]}', [[1], [2]]),
        ('{"data": [1, true]}', None),
        ('{"data": [1, "2"]}', None),
        ('{"data": [1, NaN]}', None),
        ('{"data": [1, 1e999]}', None),
        ('{"data": [1, 123456789012345678901234567890]}', None),
        ('{"data": [[1], []]}', None),
    ],
)
def test_a_list_is_cut_out_only_if_it_is_plain_numbers(body, numbers):
    padded = body.encode().ljust(WORTH_BYTES)
    rest, array = cut_numbers(padded, b'"data"')
    if numbers is None:
        assert (rest, array) == (padded, None)
    else:
        assert array.tolist() == numbers
        assert json.loads(
            rest.replace(json.dumps(MARK).encode(), json.dumps(numbers).encode())
        ) == json.loads(body)
