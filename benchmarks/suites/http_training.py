"""`/train` against a FastAPI and scikit-learn service that also validates and syncs its file."""

import json
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from urllib.parse import urlencode

from benchmarks import servers
from benchmarks.agreement import same_cost
from benchmarks.datasets import Parts, generate
from benchmarks.models import FIT_OPTIONS, tuned_peer, two_scores
from benchmarks.processes import pinned, two_cores
from benchmarks.results import US, Row, compare
from benchmarks.run import Run
from benchmarks.servers import serving
from benchmarks.wire import Request, json_request


def measure(run: Run) -> Iterator[Row]:
    with (
        serving(servers.polylogit, run.folder) as us,
        serving(servers.uvicorn("training_app"), run.folder) as peer,
    ):
        for rows, target in [(118, 1), (run.rows(1_000_000), 3)]:
            shape = two_scores(rows)
            _, setup, optimum = tuned_peer(run, shape)
            rival = f"FastAPI + {setup}"
            for kind, ours in _requests(generate(shape, run.seed)).items():
                card = json.loads(us.send(ours))
                query = urlencode({"setup": json.dumps(setup), "validated_rows": card["validation"]["rows"]})
                theirs = replace(ours, path=f"/train?{query}")
                same_cost(US, card["training"]["cost"], optimum)
                same_cost(rival, json.loads(peer.send(theirs))["training"]["cost"], optimum)
                with pinned(two_cores()[1:]):
                    seconds = run.time({US: partial(us.send, ours), rival: partial(peer.send, theirs)})
                yield compare(f"/train, {rows:,} rows of {kind}", seconds, target=target, charted=True)


def _requests(parts: Parts) -> dict[str, Request]:
    text = parts.frame().write_csv().encode()
    return {
        "JSON": json_request("/train", scores=parts.scores, labels=parts.labels, **FIT_OPTIONS),
        "CSV": Request(f"/train?{urlencode(FIT_OPTIONS)}", text, {"Content-Type": "text/csv"}),
    }
