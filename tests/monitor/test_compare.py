import numpy as np
import polars as pl
import pytest

import polylogit
from polylogit.errors import InvalidInput
from tests.monitor.generated import parts

LOT = parts(1, size=1200)


@pytest.fixture
def local(local):
    """With a candidate, chips:2, that has a hard limit on vdd."""
    local.change_policy("chips", limits={"vdd": [None, 1.815]})
    return local


def decisions(local, model, frame=LOT):
    return local.store.get(model).predict(frame).decision


def post_outcomes(local, rows):
    known = LOT.filter(rows)
    local.outcomes("chips", id=known["serial"].to_list(), labels=known["result"].to_list())


def test_a_file_shows_each_flip_and_the_rates_that_evaluation_gives(local, tmp_path):
    LOT.write_csv(file := tmp_path / "lot.csv")
    found = local.compare("chips:2", file)
    flipped = (LOT["vdd"].to_numpy() > 1.815) & (decisions(local, "chips:1") != "reject")
    assert (found.before.model, found.after.model, found.parts) == ("chips:1", "chips:2", 1200)
    assert found.flips["accept_to_reject"] + found.flips["review_to_reject"] == sum(found.flips.values())
    assert sorted((part.id, part.row) for part in found.flipped) == [
        (f"{row:06}", row + 2) for row in np.flatnonzero(flipped)
    ]
    for side in found.before, found.after:
        evaluated = local.evaluate(side.model, file)
        assert (side.escape_rate, side.overkill_rate) == (evaluated.escape_rate, evaluated.overkill_rate)


def test_a_file_without_verdicts_gives_flips_and_no_rates(local):
    found = local.compare("chips:1", LOT.drop("result"), with_="chips:2")
    assert found.flips["reject_to_accept"] > 0
    assert (found.verdicts, found.after.escapes, found.after.escape_rate) == (0, None, None)


def test_new_escapes_are_listed_first_among_too_many_flips(local):
    local.change_policy("chips:1", threshold=1e-9, reject_below=1e-9, out_of_range="extrapolate")
    local.change_policy("chips:1", limits={"vdd": [None, 0]})
    found = local.compare("chips:3", LOT, with_="chips:4")
    bad = (LOT["result"] == "FAIL").sum()
    assert [part.outcome for part in found.flipped] == ["bad"] * bad + ["good"] * (1000 - bad)


def test_the_record_gives_what_the_same_file_gives(local):
    local.decide("chips", LOT)
    post_outcomes(local, True)
    recorded, filed = local.compare("chips:2"), local.compare("chips:2", LOT.drop("lot"))
    assert (recorded.parts, recorded.verdicts, recorded.flips) == (1200, 1200, filed.flips)
    assert recorded.after.overkill_rate.value == pytest.approx(filed.after.overkill_rate.value)
    assert local.compare("chips:2", lot="another").parts == 0


def test_outcomes_of_accepted_parts_alone_give_counts_and_no_rates(local):
    local.decide("chips", LOT)
    post_outcomes(local, accepted := decisions(local, "chips") == "accept")
    found = local.compare("chips:2")
    assert found.before.escapes == (accepted & (LOT["result"] == "FAIL").to_numpy()).sum()
    assert (found.before.escape_rate, found.after.overkill_rate) == (None, None)
    assert "do not stand for all" in found.warnings[0]


def test_a_sample_of_the_accepted_parts_stands_for_them_all(local):
    local.decide("chips", LOT)
    post_outcomes(local, (decisions(local, "chips") != "accept") | (np.arange(1200) % 5 == 0))
    rate = local.compare("chips:2").before.overkill_rate
    assert rate.value == pytest.approx(local.evaluate("chips", LOT).overkill_rate.value, rel=0.05)


def test_a_candidate_reads_the_record_by_names_and_not_by_places(local):
    local.decide("chips", LOT)
    other = parts(2, lots=3).select("idd", "result", "site").filter(pl.col("site") > 1)
    model = polylogit.train(other, label="result", degree=1, lambda_=1, categorical="site")
    local.import_model(model.to_json(), "other")
    names, counts = np.unique(model.predict(LOT).decision, return_counts=True)
    assert local.compare("other", with_="chips").after.decisions == dict(zip(names, counts, strict=True))


def test_a_candidate_that_needs_an_unrecorded_test_is_refused(local):
    local.decide("chips", LOT)
    model = polylogit.train(parts(2).rename({"vdd": "gain"}), label="result", degree=1, lambda_=1)
    local.import_model(model.to_json(), "other")
    with pytest.raises(InvalidInput, match="needs gain, which chips:1 did not record"):
        local.compare("other", with_="chips")


@pytest.mark.parametrize(("good", "bad", "bounds"), [(0, 0, None), (0, 2, None), (18, 2, (0.0123, 0.3170))])
def test_the_monitor_gives_a_rate_of_proven_escapes_only_if_good_parts_were_reported_too(
    local, good, bad, bounds
):
    """The bounds of 2 in 20 are those of the tables of Clopper and Pearson."""
    local.decide("chips", LOT)
    accepted = LOT.filter(decisions(local, "chips") == "accept")["serial"].to_list()
    rejected = LOT.filter(decisions(local, "chips") == "reject")["serial"].to_list()
    local.outcomes(
        "chips",
        id=accepted[: good + bad] + rejected,
        labels=["PASS"] * good + ["FAIL"] * (bad + len(rejected)),
    )
    proven = local.monitor("chips").outcomes
    assert (proven.accepted, proven.checked, proven.bad) == (len(accepted), good + bad, bad)
    assert (proven.bad_rate and (proven.bad_rate.low, proven.bad_rate.high)) == (
        bounds and pytest.approx(bounds, abs=1e-4)
    )
