"""Finding parts, exporting them, and joining their outcomes."""

import io
from datetime import UTC, datetime, timedelta, timezone

import pytest

from polylogit import Client
from tests.record.line import BAD, GOOD, decide, exported, found, ids, run, train
from tests.soak.line import CSV, answered, lot


def post(http, name, **body):
    joined = answered(http.post(f"/models/{name}/outcomes", json=body))
    return joined["matched"], joined["unmatched"], joined["ambiguous"]


def outcomes(http, name):
    return [part["outcome"] for part in reversed(found(http, model=name))]


def test_each_filter_narrows_the_parts_and_pages_follow_each_other(http):
    train(http, "sift")
    train(http, "sift")
    decide(http, "sift:1", [GOOD, BAD], id=["a", "b"], lot="1", site=[1, 2])
    between = datetime.now(timezone(timedelta(hours=9)))
    decide(http, "sift:2", [BAD, GOOD], id=["c", "d"], lot="01", wafer=[4, 5], site=[1, 2])
    for wanted, expected in [
        ({}, "dcba"),
        ({"model": "sift:2"}, "dc"),
        ({"model": "sift@production"}, "ba"),
        ({"lot": "01"}, "dc"),
        ({"wafer": "4"}, "c"),
        ({"site": "1"}, "ca"),
        ({"decision": "accept"}, "da"),
        ({"since": between.isoformat()}, "dc"),
        ({"until": between.astimezone(UTC).replace(tzinfo=None).isoformat()}, "ba"),
        ({"since": "2001-01-01", "id": "b", "decision": "reject"}, "b"),
        ({"limit": 2, "offset": 1}, "cb"),
        ({"id": "' OR 1=1 --"}, ""),
    ]:
        assert "".join(ids(http, **{"model": "sift"} | wanted)) == expected, wanted
    assert {answered(http.get(f"/decisions?model=sift&limit=1&offset={at}"))["total"] for at in (0, 9)} == {4}
    answered(http.get("/decisions?serial=a"), 422)
    answered(http.get("/decisions?model=shift"), 404)


def test_the_export_holds_every_versions_scores_and_keeps_text_as_text(server, http):
    train(http, "mixed")
    answered(http.post("/train", json=lot("mixed", features=["time"])), 201)
    decide(http, "mixed:1", [[0.1, "east", None], BAD], id=["=1+1", "007"], lot='a,"b"\n')
    decide(http, "mixed:2", [1 / 3], id="Ω")
    post(http, "mixed", id="007", labels="bad")
    rows = exported(http, model="mixed")
    shown = [
        [row[name] for name in ("id", "lot", "model", "a", "site", "b", "time", "outcome")] for row in rows
    ]
    assert shown == [
        ["'=1+1", 'a,"b"', "mixed:1", "0.1", "east", "", "", ""],
        ["007", 'a,"b"', "mixed:1", "-1.5", "south", "-1.4", "", "bad"],
        ["Ω", "", "mixed:2", "", "", "", repr(1 / 3), ""],
    ]
    assert rows[0]["record_time"] == found(http, id="=1+1")[0]["time"]
    with Client(server.url, "engineer") as client:
        client.export_decisions(file := io.BytesIO(), model="mixed", lot="none")
    assert file.getvalue().count(b"\n") == 1


def test_an_outcome_joins_every_test_of_one_part_and_none_of_several(http):
    train(http, "fates")
    decide(http, "fates", [GOOD] * 5, id=["1", "1", "01", "2", "2"], lot="L", wafer=[1, 2, 1, 1, 1])
    assert post(http, "fates", id=["1", "2", "3"], labels=["bad", "good", "bad"]) == (1, 1, 1)
    assert outcomes(http, "fates") == [None, None, None, "good", "good"]
    assert post(http, "fates", id=[1, 2], lot="L", wafer=[2, 1], labels=0) == (2, 0, 0)
    assert post(http, "fates", id="01", lot="M", labels="bad") == (0, 1, 0)
    assert outcomes(http, "fates") == [None, "bad", None, "bad", "bad"]
    assert (
        "2 labels for 1 id" in http.post("/models/fates/outcomes", json={"id": ["1"], "labels": [0, 1]}).text
    )


def test_a_retest_under_a_new_id_is_the_same_die(server, http, database, tmp_path):
    train(http, "dies")
    rows = [f"{id},L,1,{x},-2,0,north,0" for id, x in ((1, 5), (2, 6), (3, 5))]
    file = "\n".join(["id,lot,wafer,die_x,die_y,a,site,b", *rows])
    answered(http.post("/predict?model=dies", content=file, headers=CSV))
    (returns := tmp_path / "returns.csv").write_text("id,result\n1,FAIL\n9,FAIL\n")
    said = run("outcomes", "dies", returns, "--note", "=RMA", models_dir=server.models_dir, **database)
    assert "1 matched, 1 unmatched, 0 ambiguous" in said
    assert outcomes(http, "dies") == ["bad", None, "bad"]
    assert found(http, model="dies")[0].items() >= {"die": "5,-2", "outcome_note": "=RMA"}.items()
    returns.write_text("lot,wafer,die_x,die_y,outcome\nL,1,6,-2,good\n")
    with Client(server.url, "engineer") as client:
        assert client.outcomes("dies", returns).matched == 1
        assert client.decisions(model="dies", id=2).decisions[0].outcome == "good"


@pytest.mark.parametrize("column", ["failed", "returned"])
def test_a_flag_that_may_mark_the_bad_parts_is_a_question(http, column):
    train(http, column)
    decide(http, column, id="a")
    file = f"id,{column}\na,1\n"
    refused = answered(http.post(f"/models/{column}/outcomes", content=file, headers=CSV), 422)
    assert refused["questions"][0]["option"] in ("accept_label", "reject_label")
    answered(http.post(f"/models/{column}/outcomes?reject_label=1", content=file, headers=CSV))
    assert outcomes(http, column) == ["bad"]


def test_a_version_that_the_record_names_is_deleted_only_by_force(http):
    for _ in range(3):
        train(http, "named")
    decide(http, "named:2", id="kept")
    answered(http.delete("/models/named:3"), 204)
    assert "in the record" in answered(http.delete("/models/named:2"), 409)["detail"]
    answered(http.delete("/models/named:2?force=true"), 204)
    assert list(found(http, model="named:2")[0]["scores"].values()) == GOOD
