import io
import json
import shutil
from pathlib import Path

import polars as pl
import pytest
from typer.testing import CliRunner

import polylogit
from polylogit.cli import app
from polylogit.cli.local import Local
from polylogit.errors import InvalidInput
from polylogit.settings import Settings


@pytest.fixture
def folder(lot, tmp_path):
    """Three files, each written in its own way."""
    lot[:100].write_csv(tmp_path / "a.csv")
    lot[100:250].select("idd", "result", "vdd", "serial").write_csv(
        tmp_path / "b.csv", separator=";", decimal_comma=True
    )
    lot[250:].rename({"vdd": "VDD"}).write_parquet(tmp_path / "c.parquet")
    (tmp_path / "README.md").write_text("# Lots\n")
    return tmp_path


@pytest.mark.parametrize(
    "source", [str, lambda root: root / "?.*", lambda root: sorted(map(str, root.iterdir()))]
)
def test_small_files_give_the_model_of_one_file(folder, train, assert_same, source):
    assert_same(model := train(source(folder)))
    assert not any("pieces" in warning for warning in model.card.warnings)


@pytest.mark.parametrize("large", [False, True])
def test_answers_name_the_file_and_the_row(folder, lot, train, request, large):
    model = train(lot)
    if large:
        request.getfixturevalue("in_pieces")
    answers = model.predict(folder, explain=True)
    assert answers.probability == pytest.approx(model.predict(lot).probability, nan_ok=True)
    places = list(zip(answers.file, answers.row, strict=True))
    assert [places[row] for row in (0, 99, 100, 250)] == [
        ("a.csv", 2),
        ("a.csv", 101),
        ("b.csv", 2),
        ("c.parquet", 1),
    ]
    assert model.evaluate(folder).log_loss == pytest.approx(model.evaluate(lot).log_loss)


@pytest.mark.parametrize("large", [False, True])
def test_messages_name_the_file(folder, train, request, large):
    if large:
        request.getfixturevalue("in_pieces")
    (folder / "d.csv").write_text(
        "Lot D\nserial,vdd,idd,result\nD1,OVLD,40,PASS\nD2,1.8,40,PASS\nD3,1.81,41,PASS\n"
    )
    warnings = " ".join(train(folder).card.warnings)
    assert "d.csv: Skipped row 1 above the table." in warnings
    assert 'row 3 of d.csv "vdd" (OVLD)' in warnings
    (folder / "d.csv").write_text('serial,vdd,idd,result\nD1,1.8,40,PASS\nD2,"1.8,40,PASS\n')
    with pytest.raises(InvalidInput, match=r"^d\.csv: "):
        train(folder)


def test_a_file_of_another_kind_of_table_is_refused(folder, train):
    (folder / "summary.csv").write_text("lot,yield\nA,0.98\nB,0.97\n")
    with pytest.raises(InvalidInput, match=r"summary\.csv has other columns"):
        train(folder)


def test_a_column_that_one_file_lacks_is_left_out_of_training_and_refused_in_deciding(folder, lot, train):
    lot[:10].drop("vdd").write_csv(folder / "d.csv")
    card = train(folder).card
    assert (card.features, card.training.rows) == (["idd"], 410)
    assert '"vdd" is left out, since only some of the files have it: not d.csv.' in card.warnings
    with pytest.raises(InvalidInput, match=r'd\.csv has no column "vdd"'):
        train(lot).predict(folder)


def test_files_in_different_units_are_refused(lot, train, tmp_path):
    header, rows = lot.write_csv().split("\n", 1)
    for name, unit in (("a.csv", "mA"), ("b.csv", "uA")):
        (tmp_path / name).write_text(f"{header}\nUnit,V,{unit},\n{rows}")
    with pytest.raises(InvalidInput, match=r'"idd" is in mA in a\.csv, but in uA in b\.csv'):
        train(tmp_path)


def test_one_part_s_scores_as_text_are_no_paths(lot, train):
    assert train(lot).predict(["1.8", "40"]).decision == "accept"


@pytest.mark.parametrize("large", [False, True])
def test_a_decided_file_has_one_header_and_each_part_s_place(
    folder, lot, train, tmp_path_factory, request, large
):
    backend = Local(Settings(models_dir=tmp_path_factory.mktemp("models")))
    backend.import_model(train(lot).to_json(), "line")
    if large:
        request.getfixturevalue("in_pieces")
    decided = pl.read_csv(io.BytesIO(backend.decide("line", folder).content))
    assert decided.select(lot.columns).equals(lot)
    assert decided.select("file", "row").row(100) == ("b.csv", 2)


def test_the_service_reads_a_folder_and_verdicts_as_the_library_does(server, folder, lot, train):
    lot.select("serial", field="result").write_csv(later := folder / "field.csv")
    local = train(folder, verdicts=later)
    with polylogit.Client(server.url) as client:
        card = client.train(folder, verdicts=later, name="lots", degree=1, lambda_=1, validate=False)
        assert (card.label, card.weights, card.warnings) == ("field", local.card.weights, local.card.warnings)
        assert (
            client.evaluate("lots", folder, verdicts=later).auc == local.evaluate(folder, verdicts=later).auc
        )
        later.unlink()
        assert client.inspect(folder).rows == len(lot)
        assert client.predict("lots", folder).file == local.predict(folder).file


def test_a_request_cannot_name_a_file(http, folder):
    path = str(folder / "a.csv")
    for body in ({"scores": [path]}, {"scores": [[1], [2]], "labels": [0, 1], "verdicts": path}):
        assert http.post("/train", json=body | {"name": "path"}).status_code == 422
    with (folder / "a.csv").open("rb") as file:
        assert (
            http.post("/train", params={"name": "path", "verdicts": path}, files={"file": file}).status_code
            == 422
        )


def test_the_command_and_a_bare_body_take_archives(server, folder, tmp_path_factory):
    archive = Path(shutil.make_archive(tmp_path_factory.mktemp("zipped") / "lots", "zip", folder))
    reply = server.http.post(
        "/inspect", content=archive.read_bytes(), headers={"content-type": "application/zip"}
    )
    assert reply.json()["rows"] == 400
    command = [
        "train",
        str(archive),
        str(folder / "a.csv"),
        "--name",
        "zip",
        "--degree",
        "1",
        "--url",
        server.url,
        "--json",
    ]
    card = json.loads(CliRunner().invoke(app, command).stdout)
    assert (card["training"]["rows"], card["source"]) == (500, ["lots.zip", "a.csv"])
