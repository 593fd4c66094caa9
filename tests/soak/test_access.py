import re
import stat
import subprocess

import httpx
import pytest
from fastapi.routing import iter_route_contexts

from polylogit.api.app import create_app
from polylogit.api.server import with_key_if_needed
from polylogit.api.service import Service
from polylogit.settings import Settings
from tests.running import COMMAND, Server, environment
from tests.soak.line import lot, predict, train

API_KEY, PREDICT_KEY = "the-api-key", "the-predict-key"
OPEN = {"/", "/docs", "/openapi.json", "/health", "/v2/health/live", "/v2/health/ready"}
OPEN |= {"/static", "/docs-static"}
FOR_STATIONS = {"POST /predict", "GET /models/{id}", "GET /v2"} | {
    f"{method} /v2/models/{{name}}{version}{action}"
    for version in ("", "/versions/{version}")
    for method, action in (("GET", ""), ("GET", "/ready"), ("POST", "/infer"))
}


@pytest.fixture(scope="module")
def keyed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keyed") / "models"
    with Server(folder, api_key=API_KEY, predict_key=PREDICT_KEY) as running:
        yield running


@pytest.fixture(scope="module")
def routes(tmp_path_factory):
    """From the router itself, so that one left out of the OpenAPI document is walked too."""
    app = create_app(Service(Settings(models_dir=tmp_path_factory.mktemp("unused"))))
    found = [
        (method, route.path)
        for route in iter_route_contexts(app.routes)
        for method in sorted(route.methods or ["GET"])
    ]
    assert {path for _, path in found} >= OPEN
    assert {" ".join(route) for route in found} >= FOR_STATIONS
    return found


def status(http, method, path, **headers):
    path = f"{path}/absent.js" if path.endswith("static") else re.sub(r"{\w+}", "1", path)
    return http.request(method, path, headers=headers).status_code


@pytest.mark.parametrize(
    "authorization",
    ["", "Bearer", "Bearer wrong", f"Bearer {API_KEY[:-1]}", f"Basic {API_KEY}", b"Bearer \xff"],
)
def test_without_a_right_key_every_route_that_shows_data_is_a_401(keyed, routes, authorization):
    for method, path in routes:
        refused = status(keyed.http, method, path, Authorization=authorization) == 401
        assert refused == (path not in OPEN), (method, path)


def test_the_predict_key_only_predicts_and_reads_cards(keyed, routes):
    for method, path in routes:
        answer = status(keyed.http, method, path, Authorization=f"Bearer {PREDICT_KEY}")
        allowed = path in OPEN or f"{method} {path}" in FOR_STATIONS
        assert answer in ((200, 404, 422) if allowed else (403,)), (method, path)


def test_the_api_key_opens_every_route(keyed, routes):
    for method, path in routes:
        assert status(keyed.http, method, path) in (200, 404, 422), (method, path)


def test_the_reference_names_the_keys_of_each_route(keyed):
    for path, operations in keyed.http.get("/openapi.json").json()["paths"].items():
        for method, operation in operations.items():
            keys = [] if path in OPEN else ["apiKey"]
            keys += ["predictKey"] * (f"{method.upper()} {path}" in FOR_STATIONS)
            assert [key for option in operation.get("security", []) for key in option] == keys, path


@pytest.mark.parametrize(
    "path", ["/static/%2e%2e/settings.py", "/static/%2e%2e/models", "/health/%2e%2e/models"]
)
def test_an_open_route_leads_nowhere_else(keyed, path):
    assert keyed.http.get(path, headers={"Authorization": ""}).status_code in (401, 404)


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.example"},
        {"Host": "localhost.other.example"},
        {"Host": "127.0.0.1.other.example:8000"},
        {"Forwarded": "for=192.0.2.1"},
        {"X-Forwarded-For": "127.0.0.1"},
    ],
)
def test_with_no_key_every_route_refuses_other_hosts_and_forwarded_requests(http, routes, headers):
    assert {status(http, method, path, **headers) for method, path in routes} == {403}


@pytest.mark.parametrize("origin", ["http://other.example", "null", "http://127.0.0.1:1"])
def test_with_no_key_another_sites_page_changes_nothing(http, routes, origin):
    changes = [(method, path) for method, path in routes if method not in ("GET", "HEAD")]
    assert {status(http, method, path, Origin=origin) for method, path in changes} == {403}


@pytest.mark.parametrize("host", ["localhost:8000", "127.0.0.1", "[::1]:8000"])
def test_with_no_key_the_services_own_page_is_served(http, host):
    part, headers = {"model": "demo", "scores": [0.25, 0.5]}, {"Host": host, "Origin": f"http://{host}"}
    assert http.post("/predict", json=part, headers=headers).status_code == 200


def test_beyond_loopback_a_key_is_made_and_kept(tmp_path):
    settings = Settings(models_dir=tmp_path, api_key=None, predict_key=None)
    assert with_key_if_needed(settings, "127.0.0.1").api_key is None
    key = with_key_if_needed(settings, "0.0.0.0").api_key
    assert len(key) >= 32
    assert with_key_if_needed(settings, "::").api_key == key
    assert stat.S_IMODE((tmp_path / ".state" / "key").stat().st_mode) == 0o600


def test_a_predict_key_alone_leaves_nothing_open(serve):
    server = serve(predict_key=PREDICT_KEY)
    assert server.http.post("/train", json=lot("line")).status_code == 401
    key = subprocess.check_output([*COMMAND, "key"], env=environment(models_dir=server.models_dir), text=True)
    assert server.http.get("/models", headers={"Authorization": f"Bearer {key.strip()}"}).status_code == 200
    assert key.strip() not in server.log.read_text()


def test_with_a_certificate_the_service_speaks_only_tls(serve, tls):
    server = serve(**tls)
    train(server.http, "line")
    assert predict(server.http, "line")["decision"] == "accept"
    with pytest.raises(httpx.TransportError):
        server.http.get(f"http://127.0.0.1:{server.port}/health")


def test_the_key_command_never_prints_a_key_that_the_service_does_not_take(serve):
    def key():
        return subprocess.run(
            [*COMMAND, "key"], env=environment(models_dir=keyed.models_dir), text=True, capture_output=True
        )

    keyed = serve(api_key=API_KEY)
    assert (key().stdout, "POLYLOGIT_API_KEY" in key().stderr) == ("", True)
    keyed.stop()
    http = serve(predict_key=PREDICT_KEY).http
    assert http.get("/models", headers={"Authorization": f"Bearer {key().stdout.strip()}"}).status_code == 200
