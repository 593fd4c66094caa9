import statistics

import numpy as np
import pytest

from tests.examples import QUARTERS, with_sites


@pytest.fixture(scope="module", autouse=True)
def sites(server):
    columns, labels = with_sites()
    body = {"scores": {name: list(cells) for name, cells in columns.items()}, "labels": labels.tolist()}
    server.http.post(
        "/train", json=body | {"name": "sites", "policy": {"limits": {"a": [-2, 2]}}}
    ).raise_for_status()


def test_a_preview_stores_nothing_and_is_what_saving_gives(http):
    change = {"limits": {"b": [-1, 1]}}
    preview = http.post("/models/sites/policy/preview", json=change).json()
    assert preview["gated"] == ['It drops the hard limit on "a" (-2 to 2).']
    saved = http.post("/models/sites/policy", json=change).json()
    assert saved["id"] == "sites:2"
    assert all(saved[field] == preview[field] for field in ("policy", "validation", "warnings", "changes"))
    assert http.get("/models/sites:2/changes").json() == {
        field: preview[field] for field in ("live", "changes", "gated")
    }


def test_a_curve_gives_the_answers_along_its_feature(http):
    http.post("/train", json=QUARTERS | {"name": "quarters"})
    (curve,) = http.get("/models/quarters/curves").json()["curves"]
    odds = [9**score / 3 for score in curve["scores"]]
    assert curve["probability"] == pytest.approx([each / (1 + each) for each in odds])


def test_a_curve_shows_limits_and_levels(http):
    site, a = http.get("/models/sites/curves?feature=SITE&feature=a").json()["curves"]
    assert site["scores"] == ["north", "south", "west"]
    assert {
        decision for score, decision in zip(a["scores"], a["decision"], strict=True) if abs(score) > 2
    } == {"reject"}
    assert http.get("/models/sites/curves?feature=c").status_code == 422


def test_ranges_are_those_of_the_training_parts_within_the_limits(http):
    columns, ranges = with_sites()[0], http.get("/models/sites/ranges").json()["ranges"]
    within = np.abs(columns["a"]) <= 2
    assert list(ranges["a"].values()) == pytest.approx(np.quantile(columns["a"][within], [0.5, 0, 1]))
    assert ranges["site"]["typical"] == statistics.mode(np.array(columns["site"])[within])
