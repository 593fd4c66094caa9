"""A lot, wafer or site that is given beside the parts."""

import numpy as np
import polars as pl
import pytest

from polylogit import Client, InvalidInput
from tests.record.line import decide, found

TESTS = {"1 vdd": 0.1}


@pytest.fixture(scope="module")
def client(server):
    """With a model whose second site reads high."""
    site, vdd = np.arange(600) % 2 + 1, np.random.default_rng(0).normal(size=600)
    parts = pl.DataFrame({"HEAD_NUM": 1, "SITE_NUM": site, "1 vdd": vdd, "passed": vdd < site - 0.5})
    with Client(server.url, "engineer") as client:
        client.train(parts, name="dies", degree=1, lambda_=1, validate=False)
        yield client


def test_the_request_s_site_serves_as_the_model_s_and_a_lone_head_may_be_left_out(client, http):
    one, two = (decide(http, "dies", TESTS | {"HEAD_NUM": 1, "SITE_NUM": n})["probability"] for n in (1, 2))
    assert one < two
    assert decide(http, "dies", TESTS, site=2)["probability"] == two
    for reply in (
        decide(http, "dies", [TESTS, TESTS], site=["1", 2]),
        decide(http, "dies", {"1 vdd": [0.1, 0.1]}, site=[1, 2]),
        decide(http, "dies", [TESTS | {"site": 1}, TESTS | {"site": 2}]),
    ):
        assert reply["probability"] == pytest.approx([one, two])
    assert client.predict("dies", pl.DataFrame(TESTS), site="2").probability == pytest.approx([two])
    assert decide(http, "dies", TESTS, site=9, id="new")["reason"] == "unseen_category:SITE_NUM"
    assert found(http, id="new")[0]["site"] == "9"
    assert decide(http, "dies", TESTS | {"HEAD_NUM": 2}, site=1)["reason"] == "unseen_category:HEAD_NUM"
    for site in (None, [1, 2]):
        with pytest.raises(InvalidInput, match=r'"SITE_NUM".*"site"'):
            client.predict("dies", TESTS, site=site)


@pytest.mark.parametrize("role", ["lot", "wafer", "site"])
def test_one_value_for_all_fills_a_file_s_gaps_and_contradicts_no_cell(client, http, role):
    parts = pl.DataFrame({"serial": [f"{role}A", f"{role}B"], "site": "1", **TESTS} | {role: [None, "1"]})
    with pytest.raises(InvalidInput, match=f'"{role}" is given as 2, but row 2 has 1'):
        client.predict("dies", parts, **{role: "2"})
    assert found(http, id=f"{role}A") == []
    client.predict("dies", parts, **{role: "1"})
    assert found(http, id=f"{role}A")[0][role] == "1"


def test_outcomes_are_not_filed_under_another_lot_than_their_own(client):
    with pytest.raises(InvalidInput, match='"lot" is given as L2, but row 1 has L1'):
        client.outcomes("dies", pl.DataFrame({"serial": "A", "lot": "L1", "result": "FAIL"}), lot="L2")
