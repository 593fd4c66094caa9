"""What a production line sends, with answers that are known in closed form."""

import numpy as np
import orjson
from prometheus_client.parser import text_string_to_metric_families

from polylogit.model.demo import chips
from tests.running import until

JSON = {"Content-Type": "application/json"}
CSV = {"Content-Type": "text/csv"}


def lot(name, odds=3, **options):
    """A training whose model gives a part that scores 1 these odds of being good."""
    parts = {"scores": [[0], [0], [1], [1]], "labels": [0, 1, 0, 1], "sample_weight": [3, 1, 1, odds]}
    return {"name": name, **parts, "degree": 1, "lambda": 0, "validate": False, **options}


def has_odds(probability, odds):
    return abs(probability - odds / (1 + odds)) < 1e-6


def slow_lot(name, iterations=1_000_000):
    """A training that takes minutes unless it is given fewer iterations."""
    scores, good = chips()
    parts = {"scores": scores.tolist(), "labels": good.tolist(), "features": ["test1", "test2"]}
    descent = {"solver": "gradient_descent", "iterations": iterations, "degree": 6, "lambda": 1}
    return {"name": name, **parts, **descent, "validate": False}


def large_lot(name, rows):
    """As the bytes of a JSON body."""
    scores, good = chips(rows)
    body = {"name": name, "scores": scores, "labels": good.astype(np.int8), "degree": 6, "lambda": 1}
    return orjson.dumps(body, option=orjson.OPT_SERIALIZE_NUMPY)


def answered(response, status=200):
    assert response.status_code == status, response.text
    return response.json() if response.content else None


def train(http, name, odds=3, **options):
    return answered(http.post("/train", json=lot(name, odds, **options)), 201)


def predict(http, model):
    return answered(http.post("/predict", json={"model": model, "scores": [1]}))


def promote(http, name, version):
    return answered(http.put(f"/models/{name}/aliases/production", json={"version": version}))


def submit(http, body):
    """The job's path."""
    response = http.post("/train?wait=false", json=body)
    assert answered(response, 202)["state"] == "queued"
    return response.headers["Location"]


def fitting(http, body):
    """The path of a job that has got as far as its solver."""
    job = submit(http, body)
    until(lambda: answered(http.get(job))["progress"] > 0.3)
    return job


def ended(http, job):
    until(lambda: answered(http.get(job))["state"] not in ("queued", "running"), 120)
    return answered(http.get(job))


def samples(http, name):
    families = text_string_to_metric_families(http.get("/metrics").text)
    return [sample for family in families for sample in family.samples if sample.name == name]


def metric(http, name, **labels):
    return sum(sample.value for sample in samples(http, name) if labels.items() <= sample.labels.items())
