"""A small model of two scores and a site, and ways to ask the record about it."""

import csv
import io
import subprocess

from tests.examples import with_sites
from tests.running import COMMAND, environment
from tests.soak.line import answered

GOOD, BAD = [0.1, "north", 0.2], [-1.5, "south", -1.4]


def train(http, name, **options):
    columns, labels = with_sites()
    scores = {feature: list(cells) for feature, cells in columns.items()}
    body = {"name": name, "scores": scores, "labels": labels.tolist(), "degree": 2, "lambda": 1}
    return answered(http.post("/train", json=body | {"validate": False} | options), 201)


def decide(http, model, scores=GOOD, **fields):
    return answered(http.post("/predict", json={"model": model, "scores": scores, **fields}))


def found(http, **wanted):
    return answered(http.get("/decisions", params=wanted))["decisions"]


def ids(http, **wanted):
    return [part["id"] for part in found(http, **wanted)]


def exported(http, **wanted):
    reply = http.get("/decisions", params=wanted, headers={"Accept": "text/csv"})
    assert reply.status_code == 200, reply.text
    return list(csv.DictReader(io.StringIO(reply.text)))


def run(*arguments, status=0, **settings):
    """A command's output and errors."""
    command = [*COMMAND, *map(str, arguments)]
    done = subprocess.run(command, env=environment(**settings), capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return done.stdout + done.stderr
