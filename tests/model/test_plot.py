"""The plot, read back from its SVG as a viewer would read it: by the numbers on its axes."""

import io
import re
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib.image import imread
from matplotlib.path import Path

import polylogit
from polylogit.errors import InvalidInput
from polylogit.model.demo import chips

SCORES, GOOD = chips()
NUMBER = r"-?[0-9.]+"


class Picture:
    def __init__(self, model, **axes):
        self.root = ElementTree.fromstring(model.plot(**axes))
        self.chart = self.group("axes_1")
        self.texts = [text.text for text in self.root.findall(".//{*}text")]
        self.words = " ".join(self.texts)
        self.names = [self.group(f"matplotlib.axis_{n}").findall(".//{*}text")[-1].text for n in (1, 2)]

    def group(self, name):
        return self.root.find(f".//*[@id='{name}']")

    def in_units(self, places):
        scaled = []
        for axis, along in zip("xy", np.reshape(places, (-1, 2)).astype(float).T, strict=True):
            ticks = [tick for tick in self.chart.iter() if tick.get("id", "").startswith(f"{axis}tick_")]
            marks = [float(tick.find(".//{*}use").get(axis)) for tick in ticks]
            values = [float(tick.find(".//{*}text").text.replace("−", "-")) for tick in ticks]
            scaled.append(np.polyval(np.polyfit(marks, values, 1), along))
        return np.transpose(scaled)

    def outlines(self, name):
        drawn = " ".join(path.get("d", "") for path in self.group(name).findall(".//{*}path"))
        return [self.in_units(re.findall(NUMBER, piece)) for piece in drawn.split("M")[1:]]

    def covers(self, name, point):
        return sum(Path(outline).contains_point(point) for outline in self.outlines(name)) % 2 == 1

    def parts(self):
        """The good parts, then the bad."""
        lines = [line.findall(".//{*}use") for line in self.chart if line.get("id", "").startswith("line2d")]
        return [self.in_units([(use.get("x"), use.get("y")) for use in line]) for line in lines if line]


def trained(columns, labels=GOOD, degree=2):
    scores = {name: np.asarray(values).tolist() for name, values in columns.items()}
    return polylogit.train(scores, labels.astype(int), degree=degree, lambda_=1, validate=False)


@pytest.fixture(scope="module")
def model():
    return trained({"volts": SCORES[:, 0], "ohms": 100 + 30 * SCORES[:, 1]})


@pytest.fixture(scope="module")
def wide():
    noise = np.random.default_rng(2).normal(size=len(GOOD))
    site = np.resize(["north", "north", "south"], len(GOOD))
    return trained({"noise": noise, "volts": SCORES[:, 0], "site": site, "ohms": SCORES[:, 1]})


@pytest.mark.parametrize("threshold", [0.5, 0.8])
def test_the_microchip_boundary_has_the_thresholds_probability(reference_data, threshold):
    model = polylogit.train(reference_data / "ex2data2.txt", degree=6, lambda_=1, scaling="none")
    boundary = np.vstack(Picture(model.with_policy(threshold=threshold)).outlines("boundary"))
    assert len(boundary) > 20
    assert model.predict(boundary).probability == pytest.approx(threshold, abs=0.01)


@pytest.mark.parametrize(("axes", "names"), [({}, ["volts", "ohms"]), ({"x": " OHMS"}, ["ohms", "volts"])])
def test_the_boundary_lies_on_the_axes_as_they_are_named(model, axes, names):
    picture = Picture(model.with_policy(threshold=0.7), **axes)
    assert picture.names == names
    boundary = dict(zip(names, np.vstack(picture.outlines("boundary")).T.tolist(), strict=True))
    assert model.predict(boundary).probability == pytest.approx(0.7, abs=0.01)


def test_each_training_part_is_drawn_where_it_lies(model):
    good, bad = Picture(model).parts()
    assert (good - [0, 100]) / [1, 30] == pytest.approx(SCORES[GOOD], abs=0.001)
    assert (bad - [0, 100]) / [1, 30] == pytest.approx(SCORES[~GOOD], abs=0.001)


def test_the_hatched_region_is_what_the_policy_sends_to_review(model):
    banded = model.with_policy(threshold=0.95, reject_below=0.05, limits={"volts": [-0.5, None]})
    picture, parts = Picture(banded), SCORES[:200] * [1, 30] + [0, 100]
    reviewed = banded.predict(parts).decision == "review"
    hatched = np.array([picture.covers("review", part) for part in parts])
    assert reviewed.sum() > 40
    assert np.mean(hatched == reviewed) > 0.97  # a part within a grid step of the edge may fall either way
    assert {"Review", "Hard limit"} <= set(picture.texts)
    assert np.vstack(picture.outlines("boundary"))[:, 0].min() >= -0.501


def test_one_feature_that_varies_gives_a_probability_curve():
    model = trained({"fixed": np.ones(len(GOOD)), "volts": SCORES[:, 0]})
    picture = Picture(model)
    volts, drawn = np.vstack(picture.outlines("curve")).T
    assert picture.names == ["volts", "Probability that a part is good"]
    assert model.predict([[1, score] for score in volts]).probability == pytest.approx(drawn, abs=0.01)


def test_a_constant_feature_can_be_asked_for():
    picture = Picture(trained({"fixed": np.ones(len(GOOD)), "volts": SCORES[:, 0]}), y="fixed")
    assert picture.covers("review", (0, 1.05))


def test_more_features_give_a_slice_through_the_most_influential(wide):
    picture = Picture(wide)
    assert picture.names == ["volts", "ohms"]
    noise = float(re.search(rf"A slice at noise = ({NUMBER}), site = north\.", picture.words)[1])
    boundary = [[noise, volts, "north", ohms] for volts, ohms in np.vstack(picture.outlines("boundary"))]
    assert wide.predict(boundary).probability == pytest.approx(wide.card.policy.threshold, abs=0.01)


def test_a_category_is_an_axis_of_its_levels(wide):
    picture = Picture(wide, x="site")
    assert picture.texts[:3] == ["north", "south", "site"]


def test_a_loaded_model_is_drawn_without_parts_and_says_so(wide, tmp_path):
    wide.save(tmp_path / "model.json")
    picture = Picture(polylogit.load(tmp_path / "model.json"))
    assert (picture.parts(), picture.names) == ([], ["volts", "ohms"])
    assert "training parts are not shown" in picture.words


def test_a_sample_is_called_one_and_keeps_the_file_small():
    scores, good = chips(6000)
    model = trained({"a": scores[:, 0], "b": scores[:, 1]}, good)
    picture = Picture(model)
    shown = sum(map(len, picture.parts()))
    assert shown <= 2000
    assert f"{shown:,} of 6,000 training parts, in a sample that favours the rarer class" in picture.words
    assert len(model.plot()) < 350_000


@pytest.mark.parametrize("threshold", [0, 1])
def test_a_threshold_that_no_part_crosses_has_no_boundary(model, threshold):
    assert Picture(model.with_policy(threshold=threshold)).group("boundary") is None


@pytest.mark.parametrize(
    "names", [["<img src=x onerror=alert(1)>", "$V_{dd}$"], ["Größe", "温度 $\\unknown{$"]]
)
def test_names_appear_as_typed(names):
    model = trained(dict(zip(names, SCORES.T, strict=True)))
    assert Picture(model).names == names
    assert imread(io.BytesIO(model.plot(format="png"))).std() > 0


def test_a_control_character_does_not_break_the_svg():
    assert Picture(trained({"a\x0bb": SCORES[:, 0], "c": SCORES[:, 1]})).names == ["a b", "c"]


@pytest.mark.parametrize(
    ("axes", "message"),
    [({"y": "amps"}, 'y is "amps".*volts, ohms'), ({"x": "ohms", "y": "Ohms"}, 'both "ohms"')],
)
def test_axes_that_cannot_be_drawn_are_refused(model, axes, message):
    with pytest.raises(InvalidInput, match=message):
        model.plot(**axes)


def test_the_callers_matplotlib_settings_neither_matter_nor_change(model):
    usual = model.plot()
    with matplotlib.rc_context({"font.size": 30, "svg.fonttype": "path"}), ThreadPoolExecutor(2) as threads:
        assert list(threads.map(lambda _: model.plot(), range(2))) == [usual, usual]
        assert matplotlib.rcParams["font.size"] == 30


@pytest.mark.parametrize(
    ("name", "start"), [("x.pdf", b"%PDF"), ("x.PNG", b"\x89PNG"), ("x.jpg", b"\xff\xd8"), ("x", b"<?xml")]
)
def test_a_file_holds_what_its_suffix_says(model, tmp_path, name, start):
    model.plot(tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(start)


def test_a_suffix_that_is_no_image_format_is_refused(model, tmp_path):
    with pytest.raises(InvalidInput, match='"docx"; use svg'):
        model.plot(tmp_path / "x.docx")
