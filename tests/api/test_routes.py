import pickle

import pytest

import polylogit
from tests.examples import QUARTERS, oval


def train(http, name, **changes):
    return http.post("/train", json=QUARTERS | {"name": name} | changes)


def predict(http, model, scores=(1,)):
    return http.post("/predict", json={"model": model, "scores": scores})


def test_training_answers_with_the_card_and_its_place(http):
    reply = train(http, "Card", features=["volts"])
    card = reply.json()
    assert (reply.status_code, reply.headers["location"], card.pop("serving")) == (
        201,
        "/models/card:1",
        "card:1",
    )
    assert (card.pop("changes"), card.pop("notice")[:14]) == ([], "card:1 is live")
    assert (card["terms"], card["labels"]) == ([{"volts": 1}], {"accept": [1], "reject": [0]})
    assert http.get("/models/CARD").json() == card


@pytest.mark.parametrize("shape", ["lists", "objects", "columns"])
@pytest.mark.parametrize("rows", [40, 4000])
def test_every_shape_gives_the_same_model_and_answers(http, shape, rows):
    scores, labels = oval(rows)
    given = {
        "lists": scores.tolist(),
        "objects": [{"x1": a, "x2": b} for a, b in scores.tolist()],
        "columns": {"x1": scores[:, 0].tolist(), "x2": scores[:, 1].tolist()},
    }[shape]
    card = train(
        http, name := f"{shape}{rows}", scores=given, labels=labels.tolist(), degree=2, **{"lambda": 1}
    ).json()
    local = polylogit.train(scores, labels, degree=2, lambda_=1)
    assert card["weights"] == pytest.approx(local.card.weights)
    answers, expected = predict(http, name, given).json(), local.predict(scores)
    assert (answers["decision"], answers["reason"]) == (list(expected.decision), list(expected.reason))
    assert answers["probability"] == pytest.approx(expected.probability)


def test_one_bad_score_never_fails_its_batch(http):
    body = (
        b'{"model": "demo", "scores": [[0, 0], [9.91e37, 0], [NaN, 0], [0, "OVLD"], [true, 0], [1e999, 0]]}'
    )
    answers = http.post("/predict", content=body).json()
    assert answers["decision"] == ["accept"] + ["review"] * 5
    assert answers["probability"][1:] == [None] * 5
    assert answers["reason"][:4] == [None, "out_of_range:test1", "missing:test1", "missing:test2"]


def test_no_parts_get_no_answers(http):
    assert predict(http, "demo", []).json() == {
        "model": "demo:1",
        "decision": [],
        "probability": [],
        "reason": [],
    }


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"degre": 2}, 'did you mean "degree"'),
        ({"degree": True}, "whole number from 1 to 12"),
        ({"lambda": -1}, "0 or more"),
        ({"name": "a/b"}, "letters, digits"),
        ({"name": None}, '"name" is required'),
        ({"labels": None}, "label"),
        ({"labels": [0, 1]}, "2 values for 8 rows"),
        ({"labels": [-1, 1] * 4}, "-1 (4 rows)"),
        ({"labels": ["yes", "no"] * 4}, "accept_label"),
        ({"scores": "/etc/hostname"}, "rows as lists"),
        ({"scores": [0, 1] * 4}, "for one feature"),
        ({"scores": [], "labels": []}, "no parts"),
        ({"scores": [[]] * 8}, "No column"),
        ({"features": ["a", "b"]}, "2 names"),
        ({"terms": [{"x1": 1}]}, "not both"),
        ({"degree": "auto", "terms": [{"x9": 1}]}, '"x9"'),
        ({"learning_rate": 1}, "gradient_descent"),
        ({"scheduler": "tcp://127.0.0.1:1"}, "Unknown field"),
    ],
)
def test_bad_input_is_a_problem_document_that_names_the_cause(http, changes, message):
    reply = http.post("/train", json=QUARTERS | {"name": "bad"} | changes)
    assert (reply.status_code, reply.headers["content-type"]) == (422, "application/problem+json")
    assert message in reply.json()["detail"]
    assert http.get("/models/bad").status_code == 404


@pytest.mark.parametrize("path", ["/train", "/predict"])
def test_a_wrong_content_type_or_an_option_in_the_wrong_place_is_refused(http, path):
    assert http.post(path, content=b"{}", headers={"content-type": "text/plain"}).status_code == 415
    assert "goes in the body" in http.post(f"{path}?explain=true", json={}).json()["detail"]


def test_a_bare_name_means_production_or_else_the_newest(http):
    train(http, "line"), train(http, "line")
    assert predict(http, "line").json()["model"] == "line:1"
    assert http.delete("/models/line/aliases/production").status_code == 204
    assert predict(http, "line").json()["model"] == "line:2"
    assert http.put("/models/line/aliases/production", json={"version": 1}).json()["aliases"] == [
        "production"
    ]
    assert train(http, "line").json()["serving"] == predict(http, "line").json()["model"] == "line:1"
    assert http.delete("/models/line:1").status_code == 409
    assert http.delete("/models/line:3").status_code == 204
    assert train(http, "line").json()["id"] == "line:4"
    assert [entry["version"] for entry in http.get("/models/line/versions?offset=1").json()["versions"]] == [
        2,
        1,
    ]
    assert http.delete("/models/line/aliases/production").status_code == 204
    assert [predict(http, model).status_code for model in ("line", "line:3", "line@production")] == [
        200,
        404,
        404,
    ]


def test_a_retrain_keeps_the_limits(http):
    train(http, "limited")
    assert (
        http.post("/models/limited/policy?promote=true", json={"limits": {"x1": [0, 0.5]}}).status_code == 201
    )
    assert train(http, "limited", policy={"threshold": 0.6}).json()["policy"]["limits"] == {"x1": [0, 0.5]}
    assert predict(http, "limited").json()["reason"] == "limit:x1"
    assert 'limit on "x1"' in train(http, "limited", features=["renamed"]).json()["detail"]


def test_the_gate_answers_409_with_its_changes_and_names_a_version_that_it_stored(http):
    train(http, "gated", policy={"limits": {"x1": [0, 1]}})
    loose = QUARTERS | {"name": "gated", "policy": {"limits": {}}}
    refused = http.post("/train?promote=true", json=loose)
    assert (refused.status_code, refused.json()["model"]) == (409, "gated:2")
    assert refused.json()["changes"] == ['It drops the hard limit on "x1" (0 to 1).']
    assert predict(http, "gated").json()["model"] == "gated:1"
    said = {"force": "true", "by": "=night shift", "note": "line 1\nline 2 ü"}
    assert http.put("/models/gated/aliases/production", params=said, json={"version": 2}).status_code == 200
    newest, *older = http.get("/models/gated/history").json()["events"]
    assert (newest["by"], newest["note"]) == (said["by"], said["note"])
    assert [newest[name] for name in ("event", "version", "previous", "forced")] == ["promoted", 2, 1, True]
    assert [event["version"] for event in older] == [2, 1]
    assert http.get("/models/gated/history?offset=1&limit=1").json()["events"] == older[:1]


def test_a_threshold_survives_export_and_import(http):
    train(http, "strict", policy={"threshold": 0.8})
    assert (
        http.post("/models?name=copy", content=http.get("/models/strict/export").content).json()["id"]
        == "copy:1"
    )
    answer = predict(http, "copy").json()
    assert (answer["decision"], answer["probability"]) == ("reject", pytest.approx(0.75))


@pytest.mark.parametrize(
    "changes",
    [{"weights": [1.0]}, {"format": 3}, {"scale": [0, 1]}, {"terms": [{"x": 1}], "weights": [1]}, None],
)
def test_only_a_whole_model_is_imported(http, changes):
    stored = http.get("/models/demo/export").json() | {"format": 1}  # which has no checksum to fail first
    del stored["checksum"]
    body = {"content": pickle.dumps(stored)} if changes is None else {"json": stored | changes}
    assert http.post("/models?name=broken", **body).status_code == 422
    assert http.get("/models/broken").status_code == 404


def test_a_file_comes_back_as_it_came_with_its_decisions(http):
    file, headers = (
        b"serial,test2,test1\n007,0.2,0\n=1+1,OVLD,0\n",
        {"content-type": "text/csv", "accept": "text/csv"},
    )
    lines = http.post("/predict?model=demo", content=file, headers=headers).text.splitlines()
    assert lines[0] == "serial,test2,test1,decision,probability,reason,model"
    assert lines[1].startswith("007,0.2,0,accept,0.9")
    assert lines[2] == "'=1+1,OVLD,0,review,,missing:test2,demo:1"


def test_evaluate_compares_a_version_with_fresh_labels(http):
    train(http, "judged")
    result = http.post(
        "/models/judged/evaluate", json={"scores": [[1], [1], [0], [1]], "labels": [1, 0, 0, 1]}
    ).json()
    assert (result["model"], result["escape_rate"]["value"], result["overkill_rate"]["value"]) == (
        "judged:1",
        0.5,
        0,
    )


@pytest.mark.parametrize(
    ("path", "schema"), [("/train", "Train"), ("/predict", "Predict"), ("/models/demo/evaluate", "Evaluate")]
)
def test_the_examples_of_the_reference_run_as_they_stand(http, path, schema):
    (example,) = http.get("/openapi.json").json()["components"]["schemas"][f"{schema}Request"]["examples"]
    assert http.post(path, json=example).is_success


def test_a_wrong_method_has_a_code_like_any_error(http):
    reply = http.put("/train")
    assert (reply.status_code, reply.json()["code"]) == (405, "MethodNotAllowed")
