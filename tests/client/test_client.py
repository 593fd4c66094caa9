from collections import namedtuple

import numpy as np
import pandas as pd
import polars as pl
import pytest

import polylogit
from polylogit.errors import Conflict, InvalidInput, NotFound, Unavailable
from polylogit.tables.sending import as_parquet
from tests.examples import QUARTERS, with_sites
from tests.running import free_port


@pytest.fixture
def client(server):
    with polylogit.Client(server.url) as client:
        yield client


@pytest.mark.parametrize("form", [dict, pd.DataFrame, pl.DataFrame])
def test_the_service_and_the_library_agree(client, form):
    columns, labels = with_sites()
    local = polylogit.train(form(columns), labels, lambda_=2)
    card = client.train(form(columns), labels, name="same", lambda_=2, promote=True)
    assert (card.features, card.weights) == (local.card.features, pytest.approx(local.card.weights))
    assert client.predict("same", form(columns)).probability == pytest.approx(
        local.predict(form(columns)).probability, nan_ok=True
    )
    assert client.evaluate("same", form(columns), labels).auc == pytest.approx(
        local.evaluate(form(columns), labels).auc
    )


def test_a_frame_s_row_is_matched_by_name(client):
    row = pd.Series({"test2": 0.5, "test1": -0.25})
    assert client.predict("demo", row) == client.predict("demo", np.array([-0.25, 0.5]))


def test_infinity_stays_unreadable_and_is_never_filled(client):
    filling = client.change_policy("demo:1", missing="impute").id
    assert list(client.predict(filling, np.array([[np.inf, 0], [np.nan, 0]])).decision) == [
        "review",
        "accept",
    ]


def test_a_followed_job_gives_the_card_or_the_error_with_its_questions(client):
    assert client.train(name="job", progress=lambda fraction: None, **QUARTERS).serving == "job:1"
    with pytest.raises(InvalidInput) as raised:
        client.train(name="job", progress=lambda fraction: None, **QUARTERS | {"labels": [1, 2] * 4})
    assert [choice.value for choice in raised.value.questions[0].choices] == [1, 2]


def test_a_model_is_imported_as_an_object_as_json_or_as_a_path(client, tmp_path):
    model = polylogit.train(**QUARTERS)
    model.save(path := tmp_path / "model.json")
    for content in (model, model.to_json(), model.to_json().decode(), path, str(path)):
        assert client.import_model(content, "moved").weights == model.card.weights


def test_the_gate_s_refusal_carries_its_changes(client):
    client.train(name="held", **QUARTERS)
    with pytest.raises(Conflict) as refused:
        client.change_policy("held", missing="impute", promote=True, note="a trial")
    assert (refused.value.model, len(refused.value.changes)) == ("held:2", 1)
    assert client.history("held").events[0].note == "a trial"


def test_errors_are_the_library_s_own(client):
    with pytest.raises(NotFound, match='no model "absent"'):
        client.predict("absent", [0])
    client.set_alias("demo", "trial", 1)
    with pytest.raises(Conflict):
        client.delete("demo:1")
    with polylogit.Client(f"http://127.0.0.1:{free_port()}") as nobody, pytest.raises(Unavailable):
        nobody.models()


Part = namedtuple("Part", "test2 test1")
HIDDEN = np.ma.array([[0.0, 0.5], [-0.25, 0.5]], mask=[[1, 0], [0, 0]])


@pytest.mark.parametrize(
    "scores",
    [
        HIDDEN,
        {"test1": HIDDEN[:, 0], "test2": HIDDEN[:, 1]},
        [Part(0.5, pd.NA), Part(0.5, -0.25)],
        (Part(0.5, None), Part(0.5, -0.25)),
        np.array([(0.5, np.nan), (0.5, -0.25)], [("test2", float), ("test1", float)]),
        pd.DataFrame([[np.nan, np.nan], [-0.25, 0.5]]),
        pl.LazyFrame({"serial": ["a", "total"], "test2": [None, 0.5], "test1": [None, -0.25]}),
        [{"test1": None, "test2": 0.5}, {"test1": -0.25, "test2": 0.5, "tags": [1, 2]}],
    ],
)
def test_every_holder_keeps_its_rows_names_and_gaps(client, server, scores):
    local = polylogit.load(server.models_dir / "demo" / "1.json")
    expected = local.predict({"test1": -0.25, "test2": 0.5, "tags": [1, 2]}).probability
    for answers in (local.predict(scores), client.predict("demo:1", scores)):
        assert list(answers.reason) == ["missing:test1", None]
        assert answers.probability[1] == pytest.approx(expected)


def test_missing_labels_are_left_out_and_never_read_as_rejects(client):
    labels = pd.Series([None, *["FAIL", "PASS", "PASS", "FAIL"] * 2], dtype="string")
    options = {"degree": 1, "accept_label": "PASS", "name": "gaps"}
    scores = pd.DataFrame({"v": np.sin(np.arange(9))})
    for given in (scores, {"v": scores["v"]}):
        assert polylogit.train(given, labels, **options).card.training.rows == 8
        assert client.train(given, labels, **options).training.rows == 8


def test_groups_beside_a_frame_are_sent_as_they_were_spelt():
    sent = as_parquet(pl.DataFrame({"v": [1, 2]}), options := {"group": ["1.1", "1.10"]})
    assert pl.read_parquet(sent)[options["group"]].to_list() == ["1.1", "1.10"]
