"""Stations get their answers whatever befalls the record, and recording resumes by itself."""

import sqlite3
import sys
from contextlib import closing, contextmanager
from itertools import count

import psutil
import pytest

from tests.postgres import PASSWORD, USER, Postgres
from tests.record.line import decide, ids, run, train
from tests.running import Server, until
from tests.soak.line import CSV, answered, metric


def check_outage(server, outage):
    """The outage lasts for as long as the test says, so a station that waited for it would hang here."""
    http, numbers = server.http, count()
    train(http, "chips")
    until(lambda: decide(http, "chips", id=next(numbers))["recorded"])
    with outage():
        before = metric(http, "polylogit_unrecorded_parts_total")
        replies = [decide(http, "chips", id="lost") for _ in range(20)]
        assert {(reply["decision"], reply["recorded"]) for reply in replies} == {("accept", False)}
        assert metric(http, "polylogit_unrecorded_parts_total") == before + 20
    until(lambda: decide(http, "chips", id="after")["recorded"])
    assert ids(http, limit=1) == ["after"]
    assert '"recording_stopped"' in server.log.read_text()
    until(lambda: '"recording_resumed"' in server.log.read_text())


def test_sqlite_that_another_program_holds_locked(tmp_path):
    @contextmanager
    def locked():
        with closing(sqlite3.connect(tmp_path / "models/.record/record.sqlite", timeout=30)) as connection:
            connection.execute("BEGIN IMMEDIATE")
            yield

    with Server(tmp_path / "models") as server:
        check_outage(server, locked)


def test_postgresql_that_is_stopped_and_never_named(tmp_path):
    @contextmanager
    def stopped():
        postgres.stop()
        said.append(answered(server.http.get("/decisions"), 503)["detail"])
        said.append(run("decisions", status=1, models_dir=server.models_dir, database_url=address))
        file = answered(
            server.http.post("/predict?model=chips", content="id,a,site,b\nf,0,north,0\n", headers=CSV)
        )
        assert (file["decision"], file["recorded"]) == (["accept"], False)
        assert "1 part could not be recorded" in file["warnings"][0]
        assert metric(server.http, "polylogit_unrecorded_parts_total") >= 1
        yield
        postgres.start()

    said = []
    with Postgres() as postgres:
        address = postgres.new_database()
        with Server(tmp_path / "models", database_url=address) as server:
            check_outage(server, stopped)
    said.append(server.log.read_text())
    assert all("POLYLOGIT_DATABASE_URL" in text for text in said)
    assert not any(secret in "".join(said) for secret in (PASSWORD, USER, f"{postgres.port}\n", address))


def test_a_command_without_the_services_address_does_not_take_another_record_for_it(postgres, tmp_path):
    folder, (parts, backup) = tmp_path / "models", (tmp_path / "parts.csv", tmp_path / "line.zip")
    parts.write_text("id,a,site,b\nf,0,north,0\n")
    with Server(folder, database_url=postgres.new_database()) as server:
        train(server.http, "chips")
        assert decide(server.http, "chips", [0, "a\0b", 0], id="nul")["recorded"]
    assert "is in PostgreSQL" in run("predict", "chips", parts, models_dir=folder)
    assert "is in PostgreSQL" in run("backup", backup, status=1, models_dir=folder)
    assert not backup.exists()


@pytest.mark.skipif(sys.platform == "win32", reason="it pauses processes")
def test_postgresql_that_hangs(postgres, tmp_path):
    @contextmanager
    def paused():
        leader = psutil.Process(postgres.pid)
        leader.suspend()
        processes = leader.children()
        try:
            for process in processes:
                process.suspend()
            yield
        finally:
            for process in (*processes, leader):
                process.resume()

    with Server(tmp_path / "models", database_url=postgres.new_database()) as server:
        check_outage(server, paused)


@pytest.mark.parametrize(
    "address", ["mysql://me:hush@127.0.0.1/db", "postgresql://me:hush@127.0.0.1:hush/db", "hush"]
)
def test_an_address_that_can_never_work_stops_the_start_and_is_not_shown(tmp_path, address):
    said = run("serve", status=1, models_dir=tmp_path, database_url=address)
    assert "POLYLOGIT_DATABASE_URL must be like" in said
    assert "hush" not in said
