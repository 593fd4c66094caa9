import pytest
from playwright.sync_api import expect

from tests.running import Server
from tests.web.browser import CHROMIUM, FIREFOX, NO_CHROMIUM, system_browser
from tests.web.visitor import Visitor

PATIENCE_MS = 60_000


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One service for all of these modules, since its workers take seconds to start."""
    with Server(tmp_path_factory.mktemp("page") / "models", "--demo") as running:
        yield running


@pytest.fixture(scope="module")
def browser():
    if not (CHROMIUM or FIREFOX):
        pytest.skip(NO_CHROMIUM)
    expect.set_options(timeout=PATIENCE_MS)
    with system_browser() as running:
        yield running


@pytest.fixture
def visit(browser):
    """Opens a service in a new profile. The test fails on a console error or a request to any other site."""
    visitors = []

    def visit(server, place="/", polls=True, **context):
        page = browser.new_page(**context)
        page.set_default_timeout(PATIENCE_MS)
        if not polls:  # so that the view stays as stale as it is between two polls
            page.add_init_script("setInterval = () => {}")
        visitors.append(Visitor(page, server.url))
        page.goto(server.url + place)
        return visitors[-1]

    yield visit
    for visitor in visitors:
        visitor.page.close()
    assert [error for visitor in visitors for error in visitor.errors] == []
