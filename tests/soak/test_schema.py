"""schemathesis on the OpenAPI document: no request gets a 5xx, and no reply is outside its schema."""

import subprocess
import sys
from collections import Counter
from itertools import count

from tests.soak.line import samples
from tests.soak.sizes import report, size

REQUESTS = size(1, 10_000)
CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
# Made-up names only ever get a 404, so every other run is told one that exists.
REAL_NAMES = '[parameters]\n"path.id" = "demo"\n"path.name" = "demo"\n"path.version" = "1"\n'


def test_generated_requests_get_only_documented_replies(serve, tmp_path):
    server, config = serve("--demo", api_key="key"), tmp_path / "schemathesis.toml"
    for seed in count():
        config.write_text("" if seed % 2 else REAL_NAMES)
        phases = "examples,fuzzing" + size("", ",coverage" if seed < 2 else "")
        options = f"--checks {CHECKS} --phases {phases} --max-examples {size(2, 100)} --seed {seed}"
        options += " --suppress-health-check all --generation-database none --no-shrink --request-timeout 120"
        command = [sys.executable, "-m", "schemathesis.cli", "--config-file", config, "run", *options.split()]
        command += ["--header", "Authorization: Bearer key", f"{server.url}/openapi.json"]
        run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert run.returncode == 0, run.stdout + run.stderr

        statuses, routes = Counter(), set()
        for sample in samples(server.http, "polylogit_request_seconds_count"):
            statuses[sample.labels["status"]] += int(sample.value)
            routes.add(sample.labels["route"])
        if statuses.total() >= REQUESTS:
            break
    report(f"schemathesis sent {statuses.total():,} requests, answered {dict(sorted(statuses.items()))}.")
    assert routes >= set(server.http.get("/openapi.json").json()["paths"])
    assert "Traceback" not in server.log.read_text()
