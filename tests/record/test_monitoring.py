"""The monitor in a real service of two workers, on each database."""

import subprocess

import httpx

from polylogit.client import Client
from tests.examples import QUARTERS
from tests.monitor.generated import parts
from tests.running import COMMAND, Server, environment, until


def send(server, frame, **fields):
    """Sixteen parts at a time and without ids, each on a connection of its own."""
    with server.client(limits=httpx.Limits(max_keepalive_connections=0)) as http:
        for some in frame.iter_slices(16):
            scores = some.select("site", "vdd", "idd", "leak").to_dicts()
            http.post("/predict", json={"model": "chips", "scores": scores, **fields}).raise_for_status()


def command(server, *words):
    run = [*COMMAND, *words, "--url", server.url]
    return subprocess.run(run, env=environment(), capture_output=True, text=True, check=False)


def test_a_low_site_is_seen_across_workers_and_a_restart_until_it_is_mended(tmp_path, new_database):
    server = Server(tmp_path / "models", "--workers", "2", **new_database())
    with server, Client(server.url) as client:
        client.train(parts(0, lots=12, size=250), name="chips", label="result", degree=1, lambda_=1)
        send(server, parts(1, size=32), record=False)
        send(server, parts(2, lots=2, low_site=3))
    with server, Client(server.url) as client:
        found = client.monitor("chips")
        assert found.decisions.parts == 800
        assert [(alarm.feature, alarm.site) for alarm in found.alarms] == [("idd", "3")]
        assert 'polylogit_alarms{kind="shift",model="chips"} 1.0' in server.http.get("/metrics").text
        alarmed = command(server, "monitor", "chips")
        assert (alarmed.returncode, "idd reads low on site 3" in alarmed.stdout) == (3, True)

        client.decide("chips", parts(3, lots=2))
        until(lambda: client.monitor("chips").decisions.parts == 1600)
        assert 'polylogit_alarms{kind="shift",model="chips"} 0.0' in server.http.get("/metrics").text
        assert command(server, "monitor", "chips").returncode == 0

        client.change_policy("chips", limits={"vdd": [None, 1.815]})
        assert client.compare("chips:2").flips == client.compare("chips:2", parts(3, lots=2)).flips
        assert "accept to reject" in command(server, "compare", "chips:2").stdout


def test_the_parts_of_a_very_large_call_are_counted_even_if_the_service_stops_at_once(tmp_path):
    server, scores = Server(tmp_path / "models"), [[0.123456789012]] * 150_000
    with server, Client(server.url) as client:
        client.train(**QUARTERS, name="line")
        server.http.post("/predict", json={"model": "line", "scores": scores}).raise_for_status()
    with server, Client(server.url) as client:
        assert client.monitor("line").decisions.parts == len(scores)
