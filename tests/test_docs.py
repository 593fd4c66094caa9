"""The docs' examples run as they stand."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from typer.main import get_command

from polylogit import Client
from polylogit.cli import app
from tests.running import Server, environment

ROOT = Path(__file__).parent.parent
RUNNABLE = [
    *("guide", "files", "stdf", "datalogs", "decisions", "going-live"),
    *("record", "monitor", "web", "api", "usage", "integrations", "validation"),
]


@pytest.fixture(scope="module")
def shell(tmp_path_factory):
    """Runs an example in a folder like the checkout, beside a service on its models."""
    folder = tmp_path_factory.mktemp("checkout")
    (folder / "data").symlink_to(ROOT / "data")
    variables = environment() | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    strict = 'curl() { command curl --silent --fail-with-body --noproxy "*" "$@"; }\n'

    def run(language, code):
        code = code.replace("http://127.0.0.1:8000", server.url)
        command = [sys.executable, "-c", code] if language == "python" else ["bash", "-ec", strict + code]
        done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True, check=False)
        assert done.returncode == 0, code + done.stdout + done.stderr
        return done

    run.folder = folder
    with Server(folder / "models", "--demo") as server:
        run.http = server.http
        yield run


def examples(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)


def wording(text):
    """Figures and times differ between machines and runs."""
    return " ".join(re.sub(r"\d[\d.,]*", "0", text).split())


@pytest.mark.parametrize("page", ["README.md", *(f"docs/{name}.md" for name in RUNNABLE)])
def test_each_example_runs_and_answers_as_shown(shell, page):
    done = None
    for language, code in examples(page):
        if language == "json":
            assert json.loads(done.stdout, parse_float=lambda text: round(float(text), 4)) == json.loads(code)
        elif language == "text":
            for line in code.splitlines():
                assert wording(line) in wording(done.stdout + done.stderr)
        elif language in ("sh", "python") and not code.startswith("make "):
            done = shell(language, code)
    assert done


def test_the_recipes_give_their_table(shell, reference_data):
    (shell.folder / "ex2data2.txt").symlink_to(reference_data / "ex2data2.txt")
    page = "docs/recipes.md"
    fits = [json.loads(shell(*example).stdout)["training"] for example in examples(page)]
    table = re.findall(r"\| (0\.\d+) \| (\d+) \|", (ROOT / page).read_text())
    assert [(f"{fit['cost']:.10f}", str(round(118 * fit["accuracy"]))) for fit in fits] == table


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            ]


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in ROOT.glob("docs/*.md") if f"](docs/{page.name})" not in readme] == []


def test_the_api_page_names_every_route_option_and_card_field(shell):
    document, page = shell.http.get("/openapi.json").json(), (ROOT / "docs/api.md").read_text()
    routes = {path: each for path, each in document["paths"].items() if not path.startswith("/v2")}
    operations = [operation for each in routes.values() for operation in each.values()]
    names = {parameter["name"] for each in operations for parameter in each.get("parameters", [])}
    for schema in ("TrainRequest", "PredictRequest", "BatchReply", "WrittenCard"):
        names |= set(document["components"]["schemas"][schema]["properties"])
    assert [path for path in routes if f" {path}`" not in page] == []
    assert [name for name in names if not re.search(rf"[`?{{]{name}[`=}}]", page)] == []


def test_the_usage_page_names_every_command_and_client_method():
    page = (ROOT / "docs/usage.md").read_text()
    methods = [name for name in dir(Client) if not name.startswith("_")]
    assert [
        name for name in [*get_command(app).commands, *methods] if not re.search(rf"`{name}\b", page)
    ] == []
