import pandas as pd
import pytest

from polylogit.errors import InvalidInput
from polylogit.tables.cells import table_of
from polylogit.tables.encode import scores_of


@pytest.fixture(scope="module")
def in_milliamperes(line):
    return line.assign(idd=[f"{idd}mA" for idd in line["idd"]])


@pytest.mark.parametrize(
    ("texts", "unit", "numbers"),
    [
        (
            ["40mA", "40.25 mA", "0.05A", "1.2µA", "−3uA", "OVLD"],
            "mA",
            [40, 40.25, 50, 0.0012, -0.003, "OVLD"],
        ),
        (["12%", "7 %", "3"], "%", [12, 7, 3]),
        (["4.7 kΩ", "1kΩ", "470 ohm", "0", "5"], "kΩ", [4.7, 1, 0.47, 0, None]),
        (["101 Pa", "99 Pa", "1.5 kPa"], "Pa", [101, 99, 1500]),
        (["5 min", "7 min"], "min", [5, 7]),
        (["40,25 mA", "1,234 mA", "３９ｍＡ"], "mA", [40.25, 1.234, 39]),
    ],
)
def test_cells_with_a_unit_are_numbers_in_the_commonest_one(read, texts, unit, numbers):
    column = read("id;a\n" + "".join(f"S{row};{text}\n" for row, text in enumerate(texts))).column("a")
    assert column.unit == unit
    assert [column.value(row) for row in range(len(texts))] == [
        float("inf") if number is None else number for number in numbers
    ]


@pytest.mark.parametrize(
    "texts",
    [["3A", "12B"], ["1A", "2A", "3A"], ["1.1A", "1.2B"], ["12PA", "3MA"], ["900m", "1.2"], ["1st", "2nd"]],
)
def test_codes_are_not_measurements(cells, texts):
    table = table_of({"bin": texts})
    assert table.column("bin").unit is None
    assert cells(table)["bin"][0] == texts[0]


def test_a_model_learns_the_unit_and_judges_every_holder_in_it(line, in_milliamperes, train, tmp_path):
    in_milliamperes.to_csv(tmp_path / "history.csv", index=False)
    expected = train(line).predict([1.8, 44.5]).probability
    parts = pd.DataFrame({"vdd": 1.8, "idd": ["0.0445A", "44500 µA"]})
    parts.to_csv(tmp_path / "parts.txt", index=False)
    for source in (in_milliamperes, tmp_path / "history.csv", tmp_path / "*.csv"):
        model = train(source)
        assert model.card.units == {"idd": "mA"}
        for idd in (44.5, "44.5mA", "0.0445 A"):
            assert model.predict({"vdd": 1.8, "idd": idd}).probability == pytest.approx(expected)
        for many in (parts, parts.to_dict("list"), tmp_path / "parts.txt"):
            assert model.predict(many).probability == pytest.approx([expected] * 2)


def test_a_score_in_another_unit_is_never_judged(line, in_milliamperes, train):
    model = train(in_milliamperes, policy={"missing": "impute"})
    with pytest.raises(InvalidInput, match='"idd" is in mV, but the model has it in mA'):
        model.predict([1.8, "40mV"])
    assert list(model.predict([[1.8, "40mA"], [1.8, "40mV"]]).decision) == ["accept", "review"]
    assert train(line, policy={"missing": "impute"}).predict([1.8, "40mA"]).decision == "review"


def test_levels_with_a_unit_stay_levels(line, train):
    model = train(line.assign(rail=["3.3V", "5V"] * 200), categorical=["rail"])
    assert (model.card.categories, model.card.units) == ({"rail": ["3.3V", "5V"]}, {})
    assert list(model.predict([[1.8, 40, "5V"], [1.8, 40, "3.3V"]]).reason) == [None, None]


def test_stored_levels_of_any_width_match_their_own_cells(read):
    for table in (table_of({"ｓ": ["Ａ", "A", "１"]}), read("s,a\nＡ,1\nA,2\n１,3\n", ["ｓ"])):
        scores = scores_of(table, [table.place("ｓ")], ["ｓ"], {"ｓ": ["A", "１", "Ａ"]}, {})
        assert scores.tolist() == [[2, 0, 1]]
