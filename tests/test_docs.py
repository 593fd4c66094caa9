"""The docs' examples run as they stand."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.running import Server, environment

ROOT = Path(__file__).parent.parent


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
        return done.stdout

    run.folder = folder
    with Server(folder / "models", "--demo") as server:
        yield run


def examples(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        "docs/api.md",
        "docs/usage.md",
        "docs/integrations.md",
        "docs/decisions.md",
        "docs/going-live.md",
    ],
)
def test_each_example_runs_and_answers_as_shown(shell, page):
    printed = ""
    for language, code in examples(page):
        if language == "json":
            assert json.loads(printed, parse_float=lambda text: round(float(text), 4)) == json.loads(code)
        elif not code.startswith("make "):
            printed = shell(language, code)
    assert printed


def test_the_recipes_give_their_table(shell, reference_data):
    (shell.folder / "ex2data2.txt").symlink_to(reference_data / "ex2data2.txt")
    page = "docs/recipes.md"
    fits = [json.loads(shell(*example))["training"] for example in examples(page)]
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
