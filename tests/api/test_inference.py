"""The Open Inference Protocol, as its real client speaks it."""

import json

import numpy as np
import pytest
import tritonclient.http as triton
from tritonclient.utils import InferenceServerException, np_to_triton_dtype

from tests.examples import QUARTERS, with_sites

SCORES = np.array([[0.25, 0.5], [1, -0.5], [1e37, 0], [np.nan, 0], [0, 0]])


@pytest.fixture
def client(server):
    with triton.InferenceServerClient(f"127.0.0.1:{server.port}") as client:
        yield client


def tensor(scores, binary=True, name="scores"):
    given = triton.InferInput(name, scores.shape, np_to_triton_dtype(scores.dtype))
    given.set_data_from_numpy(scores, binary_data=binary)
    return [given]


@pytest.mark.parametrize("kind", [np.float64, np.float32])
@pytest.mark.parametrize(
    ("binary", "compression"), [(True, None), (True, "gzip"), (False, None), (False, "deflate")]
)
def test_it_answers_as_predict_does(client, http, binary, compression, kind):
    outputs = [triton.InferRequestedOutput(name, False) for name in ("probability", "decision", "reason")]
    options = {"outputs": None if binary else outputs, "request_compression_algorithm": compression}
    result = client.infer("demo", tensor(SCORES.astype(kind), binary), request_id="7", **options)
    expected = http.post("/predict", content=json.dumps({"model": "demo", "scores": SCORES.tolist()})).json()
    assert result.as_numpy("probability") == pytest.approx(
        np.array(expected["probability"], float), nan_ok=True
    )
    assert list(result.as_numpy("decision").astype(str)) == expected["decision"]
    assert [reason or None for reason in result.as_numpy("reason").astype(str)] == expected["reason"]
    assert (result.get_response()["model_version"], result.get_response()["id"]) == ("1", "7")


def test_health_and_metadata(client):
    assert [client.is_server_live(), client.is_server_ready(), client.is_model_ready("demo", "1")] == [
        True
    ] * 3
    assert not client.is_model_ready("demo", "2")
    assert client.get_server_metadata()["name"] == "polylogit"
    assert client.get_model_metadata("demo")["inputs"] == [
        {"name": "scores", "datatype": "FP64", "shape": [-1, 2]}
    ]


@pytest.mark.parametrize("data", [[0, 0, True, 0], [[0, 0], ["OVLD", 0]]])
def test_data_may_be_flat_or_nested_and_a_bad_score_is_reviewed(http, data):
    body = {"inputs": [{"name": "scores", "shape": [2, 2], "datatype": "FP64", "data": data}]}
    assert http.post("/v2/models/demo/infer", json=body).json()["outputs"][1]["data"] == ["accept", "review"]


@pytest.mark.parametrize(
    ("model", "scores", "message"), [("absent", SCORES, "no model"), ("demo", SCORES.T, "shape must be")]
)
def test_errors_reach_the_client_in_its_own_form(client, model, scores, message):
    with pytest.raises(InferenceServerException, match=message):
        client.infer(model, tensor(scores))


def infer(http, model, *inputs):
    tensors = [dict(zip(("name", "shape", "datatype", "data"), given, strict=True)) for given in inputs]
    return http.post(f"/v2/models/{model}/infer", json={"inputs": tensors})


@pytest.mark.parametrize("name", ["input-0", "predict", "float_input"])
def test_a_lone_input_may_have_its_clients_own_name(http, name):
    replies = [infer(http, "demo", (given, [1, 2], "FP64", [0.25, 0.5])) for given in (name, "scores")]
    assert replies[0].raise_for_status().json() == replies[1].json()


@pytest.mark.parametrize("binary", [False, True])
def test_columns_come_as_tensors_of_their_names_in_any_order(client, http, binary):
    columns, labels = with_sites()
    columns = {name: np.asarray(cells).tolist() for name, cells in columns.items()}
    http.post("/train", json={"name": "sites", "scores": columns, "labels": labels.tolist(), "degree": 2})
    inputs = []
    for name in ("site", "b", "a"):
        cells = np.array(columns[name], object if name == "site" else float)[:, None]
        inputs += tensor(cells, binary, name)
    expected = http.post("/predict", json={"model": "sites", "scores": columns}).json()["probability"]
    assert client.infer("sites", inputs).as_numpy("probability") == pytest.approx(expected)


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ([("test1", [2], "FP64", [0, 0])], 'score for "test2"'),
        ([("test1", [1], "FP64", [0])] * 2, "once"),
        ([(name, [1, 2], "FP64", [0, 0]) for name in ("test1", "test2")], "[rows, 1]"),
        ([("scores", [2, 2], "FP64", [[0], [0, 0, 0]])], "Each row"),
    ],
)
def test_tensors_that_could_be_misread_are_refused(http, inputs, message):
    assert message in infer(http, "demo", *inputs).json()["error"]


def test_a_model_lists_all_its_versions_and_takes_no_other_column_for_its_own(http):
    for _ in range(2):
        http.post("/train", json=QUARTERS | {"name": "twice", "features": ["vdd"]})
    assert http.get("/v2/models/twice").json()["versions"] == ["1", "2"]
    assert infer(http, "twice", ("idd", [1, 1], "FP64", [1])).status_code == 422


@pytest.mark.parametrize("nested", [False, True])
def test_a_long_tensor_is_answered_as_its_rows_are(http, nested):
    scores = np.random.default_rng(0).normal(0.3, 0.3, (300, 2))
    data = scores.tolist() if nested else scores.ravel().tolist()
    given = {"name": "scores", "shape": [300, 2], "datatype": "FP64", "data": data}
    outputs = http.post("/v2/models/demo/infer", json={"inputs": [given]}).json()["outputs"]
    named = [dict(zip(http.get("/models/demo").json()["features"], row, strict=True)) for row in scores[:5]]
    assert outputs[0]["data"][:5] == pytest.approx(
        http.post("/predict", json={"model": "demo", "scores": named}).json()["probability"]
    )
    turned = given | {"data": scores.T.tolist()}
    assert http.post("/v2/models/demo/infer", json={"inputs": [turned]}).status_code == 422
