import getpass
import json
import os
import pty
import resource
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from tests.running import COMMAND, Server, environment

DATA = Path(__file__).parents[2] / "data"


@pytest.fixture(params=["folder", "service"])
def run(request, tmp_path):
    """Runs a command on a models folder, or on a service."""
    where = {"url": request.getfixturevalue("server").url} if request.param == "service" else {}

    def command(*arguments, status=0):
        words = [*COMMAND, *map(str, arguments)]
        done = subprocess.run(
            words, cwd=tmp_path, env=environment(**where), capture_output=True, text=True, check=False
        )
        assert done.returncode == status, done.stderr
        return done

    return command


def test_a_model_s_whole_life(run, tmp_path):
    trained = run("train", DATA / "history.csv", "--name", "life", "--lambda", ".5")
    for fact in ("life:1", "serial (identifier)", "PASS means accept", "lambda 0.5", "of bad parts accepted"):
        assert fact in trained.stdout
    assert 'row 89 "idd"' in trained.stderr
    assert (
        json.loads(run("policy", "life", "--threshold", 0.8, "--json").stdout)["policy"]["reject_below"]
        == 0.8
    )
    run("export", "life:2", "-o", "life.json")
    run("promote", "life:1")
    assert json.loads(run("import", "life.json", "--json").stdout)["serving"] == "life:1"
    run("delete", "life:2")
    assert [line.split()[0] for line in run("models", "life").stdout.splitlines()] == [
        "Version",
        "life:3",
        "life:1",
    ]
    assert "life:1 @production" in run("show", "life").stdout

    decided = run("predict", "life:3", DATA / "today.csv").stdout.splitlines()
    answers = json.loads(run("predict", "life:3", DATA / "today.csv", "--json").stdout)
    assert decided[1].startswith("0400000,L400,")
    assert [line.split(",")[4] for line in decided[1:]] == answers["decision"]
    assert answers["decision"] == ["accept" if p >= 0.8 else "reject" for p in answers["probability"]]
    counts = ", ".join(f"{answers['decision'].count(word)} {word}" for word in ("accept", "review", "reject"))
    assert f"Wrote o.csv: {counts}." in run("predict", "life:3", DATA / "today.csv", "-o", "o.csv").stderr
    files = DATA / "new_lot.csv", DATA / "history.csv"
    assert "1,200 unmatched" in run("outcomes", "life", *files, "--shape", "wide").stdout
    assert json.loads(run("evaluate", "life", DATA / "new_lot.csv", "--json").stdout)["rows"] == 200
    run("report", "life", "-o", "life.html")
    assert "Model report: life:1" in (tmp_path / "life.html").read_text()
    run("plot", "life", "-o", "life.png")
    assert (tmp_path / "life.png").read_bytes().startswith(b"\x89PNG")


def test_commands_say_what_is_live_and_leave_a_history(run):
    train = ("train", DATA / "history.csv", "--name", "told", "--degree", 1, "--lambda", 1)
    assert "told:1 is live" in run(*train, "--by", "day shift").stdout
    waiting = run("policy", "told", "--limits", '{"idd": [0, 50]}').stdout
    assert "told:2 is not live" in waiting
    assert "polylogit promote told:2" in waiting
    assert 'adds a hard limit on "idd"' in run("promote", "told:2").stdout
    refusal = run(*train, "--policy", '{"limits": {}}', "--promote", status=1).stderr
    for fact in ("told:3 is stored", 'drops the hard limit on "idd"', "--force"):
        assert fact in refusal
    run("promote", "told:1", "--force", "--note", "false alarm")
    events = json.loads(run("history", "told", "--json").stdout)["events"]
    assert [event["event"] for event in events] == [
        "promoted",
        "trained",
        "promoted",
        "policy_changed",
        "trained",
    ]
    assert (events[0]["by"], events[0]["note"], events[-1]["by"]) == (
        getpass.getuser(),
        "false alarm",
        "day shift",
    )
    assert "false alarm" in run("history", "told").stdout
    assert json.loads(run("show", "told", "--json").stdout)["source"] == ["history.csv"]
    run("delete", "told", "--force")
    run("show", "told", status=1)


@pytest.mark.parametrize("run", ["folder"], indirect=True)
def test_a_write_that_fails_leaves_the_earlier_file_untouched(run, tmp_path):
    run("train", DATA / "history.csv", "--name", "full", "--degree", 1, "--lambda", 1)
    (tmp_path / "out").write_text("earlier")
    for words in (["export", "full"], ["predict", "full", DATA / "history.csv"]):
        done = subprocess.run(
            [*COMMAND, *words, "-o", "out"],
            cwd=tmp_path,
            env=environment(),
            capture_output=True,
            text=True,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
        )
        assert (done.returncode, done.stderr) == (1, "Error: out cannot be used: File too large.\n")
        assert (tmp_path / "out").read_text() == "earlier"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["models", "out"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["show", "absent"], 'no model "absent"'),
        (["train", "absent.csv", "--name", "a"], "absent.csv"),
        (["train", DATA / "history.csv", "--name", "a", "--degree", "13"], "1 to 12"),
        (["import", DATA / "today.csv"], "not a model"),
        (["predict", "demo", DATA / "today.csv", "-o", DATA / "today.csv"], "another name"),
    ],
)
def test_an_error_is_one_line_on_standard_error(run, arguments, message):
    done = run(*arguments, status=1)
    assert (done.stdout, len(done.stderr.splitlines())) == ("", 1)
    assert message in done.stderr


def test_a_question_names_its_flag_and_a_column_s_name_stays_text(run, tmp_path):
    rows = [f"{score},{1 + (score % 7 > score / 10)}" for score in range(60)]
    (tmp_path / "parts.csv").write_text("\n".join(["[red]v\x1b[2J,result", *rows]))
    train = ["train", "parts.csv", "--name", "asked"]
    assert "--accept-label 1 | 2" in run(*train, status=1).stderr.replace("2 | 1", "1 | 2")
    assert "[red]v\ufffd[2J" in run(*train, "--accept-label", 1).stdout


def test_a_terminal_shows_progress(tmp_path):
    screen, terminal = pty.openpty()
    words = [*COMMAND, "train", DATA / "history.csv", "--name", "watched"]
    variables = environment() | {"TERM": "xterm"}
    subprocess.run(words, cwd=tmp_path, env=variables, stdout=subprocess.DEVNULL, stderr=terminal, check=True)
    assert b"Training" in os.read(screen, 4096)
    os.close(screen), os.close(terminal)


@pytest.mark.parametrize(
    ("module", "heavy"),
    [
        ("cli", {"numpy", "pydantic", "rich"}),
        ("api.front", {"fastapi"}),
        ("api.app", {"scipy", "polars", "matplotlib", "joblib"}),
    ],
)
def test_starting_imports_only_what_it_needs(module, heavy):
    code = f"import sys, polylogit.{module}; print(*sys.modules)"
    assert not heavy & set(subprocess.check_output([sys.executable, "-c", code], text=True).split())


def test_a_retrain_says_how_to_drop_a_limit_that_it_cannot_keep(run):
    train = ("train", DATA / "history.csv", "--name", "kept", "--degree", 1, "--lambda", 1)
    run(*train, "--policy", '{"limits": {"idd": [0, null]}}')
    refusal = run(*train, "--ignore", "idd", status=1).stderr
    assert "keeps the limits of the one that serves" in refusal
    remedy = refusal.rpartition("policy=")[2].rstrip(".\n")
    card = json.loads(run(*train, "--ignore", "idd", "--policy", remedy, "--json").stdout)
    assert card["policy"]["limits"] == {}


@pytest.mark.parametrize("run", ["folder"], indirect=True)
def test_a_missing_key_names_the_variable(run, tmp_path):
    with Server(tmp_path / "keyed", "--api-key", "a-key-that-is-long-enough") as keyed:
        refusal = run("models", "--url", keyed.url, status=1).stderr
    assert refusal.startswith("Error: This needs a key; set POLYLOGIT_API_KEY")
    assert "Bearer" not in refusal


@pytest.mark.parametrize("run", ["folder"], indirect=True)
def test_a_port_in_use_is_named_once(run):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        refusal = run("serve", "--port", port, status=1).stderr
    assert f"127.0.0.1:{port} cannot be listened on (Address already in use);" in refusal
