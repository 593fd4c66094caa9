import json

from tests.soak.line import answered, lot, promote, train

KEYS = {"api_key": "secret-api-key", "predict_key": "secret-predict-key"}
SCORE = 0.918273645


def test_every_change_is_logged_and_no_key_or_score(serve):
    server = serve(**KEYS)
    http, scores = server.http, [[0], [0], [SCORE], [SCORE]]
    train(http, "line", scores=scores)
    answered(http.post("/models/line/policy", json={"threshold": 0.7}), 201)
    promote(http, "line", 2)
    answered(http.post("/models", content=http.get("/models/line/export").content), 201)
    answered(http.delete("/models/line/aliases/production"), 204)
    answered(http.delete("/models/line:1"), 204)
    assert (
        str(SCORE) in answered(http.post("/train", json=lot("line", labels=[SCORE, 2, 3, 4])), 422)["detail"]
    )
    station = {"Authorization": f"Bearer {KEYS['predict_key']}"}
    answered(http.post("/predict", json={"model": "line", "scores": [SCORE]}, headers=station))
    answered(http.get(f"/models?key={KEYS['api_key']}", headers={"Authorization": "Bearer secret-typo"}), 401)
    server.stop()

    log = server.log.read_text()
    events = [json.loads(line) for line in log.splitlines() if line.startswith("{")]
    assert [(event["event"], event.get("model")) for event in events] == [
        ("trained", "line:1"),
        ("policy_changed", "line:2"),
        ("promoted", "line:2"),
        ("imported", "line:3"),
        ("alias_deleted", "line"),
        ("deleted", "line:1"),
        ("training_failed", None),
    ]
    assert "secret" not in log
    assert str(SCORE) not in log
