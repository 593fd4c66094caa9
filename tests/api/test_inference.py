"""The Open Inference Protocol, as its real client speaks it."""

import json

import numpy as np
import pytest
import tritonclient.http as triton
from tritonclient.utils import InferenceServerException, np_to_triton_dtype

SCORES = np.array([[0.25, 0.5], [1, -0.5], [1e37, 0], [np.nan, 0], [0, 0]])


@pytest.fixture
def client(server):
    with triton.InferenceServerClient(f"127.0.0.1:{server.port}") as client:
        yield client


def tensor(scores, binary=True):
    given = triton.InferInput("scores", scores.shape, np_to_triton_dtype(scores.dtype))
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
