"""Backing up and restoring, beside a running service."""

import zipfile
from itertools import count

import pytest

from tests.record.line import GOOD, decide, found, ids, run, train
from tests.running import Server
from tests.soak.line import answered, promote
from tests.soak.load import steadily


@pytest.fixture(scope="module")
def backup(server, database, tmp_path_factory):
    """Made while stations ask for the newest version, and versions are added."""
    http, numbers = server.http, count()
    for _ in range(3):
        train(http, "chips")
    promote(http, "chips", 2)
    answered(http.delete("/models/chips:3"), 204)
    decide(http, "chips", [GOOD] * 2, id="alike", lot="L")
    answered(http.post("/models/chips/outcomes?by=me", json={"id": "alike", "labels": "bad"}))

    def go_on():
        decide(http, train(http, "busy")["id"], id=next(numbers))

    file = tmp_path_factory.mktemp("backup") / "line.zip"
    go_on()
    with steadily(4, go_on):
        run("backup", file, models_dir=server.models_dir, **database)
    return file


def test_a_backup_gives_another_service_the_same_models_history_and_record(
    http, backup, new_database, tmp_path
):
    settings = new_database()
    with Server(tmp_path / "models", **settings) as other:
        assert "Restored 0 versions" not in run("restore", backup, models_dir=other.models_dir, **settings)
        for path in ("/models/chips", "/models/chips/history", "/models/chips/versions", "/decisions?lot=L"):
            assert answered(other.http.get(path)) == answered(http.get(path))
        assert [part["outcome"] for part in found(other.http, lot="L")] == ["bad", "bad"]
        for part in found(other.http, model="busy"):
            assert decide(other.http, part["model"])["probability"] == part["probability"]
        assert train(other.http, "chips")["version"] == 4
        assert decide(other.http, "chips", id="next")["recorded"]


def test_a_restore_changes_the_live_version_only_by_force_and_removes_nothing(server, http, backup, database):
    folder = {"models_dir": server.models_dir, **database}
    promote(http, "chips", train(http, "chips")["version"])
    decide(http, "chips", id="later")
    answered(http.delete("/models/chips:1"), 204)
    (server.models_dir / "chips" / "2.json").write_text("damaged")
    assert "chips:4 is live here" in run("restore", backup, status=1, **folder)
    answered(http.get("/models/chips:1"), 404)

    assert "2 versions and 0 recorded parts" in run("restore", backup, "--force", **folder)
    assert decide(http, "chips")["model"] == "chips:2"
    assert [entry["version"] for entry in answered(http.get("/models/chips/versions"))["versions"]] == [
        4,
        2,
        1,
    ]
    assert ids(http, model="chips") == ["later", "alike", "alike"]
    events = answered(http.get("/models/chips/history"))["events"]
    assert [event["event"] for event in events[:4]] == ["restored", "deleted", "promoted", "trained"]
    assert (events[0]["previous"], events[0]["serving"], events[0]["forced"]) == (4, 2, True)


def test_a_damaged_backup_or_another_zip_changes_nothing(backup, tmp_path):
    content = backup.read_bytes()
    (damaged := tmp_path / "damaged.zip").write_bytes(content[: len(content) // 2])
    with zipfile.ZipFile(other := tmp_path / "other.zip", "w") as archive:
        archive.writestr("models/chips/1.json", "{}")
    for file in (damaged, other):
        assert "backup" in run("restore", file, status=1, models_dir=tmp_path / "models")
    assert [path.name for path in (tmp_path / "models").rglob("*")] == [".state"]
