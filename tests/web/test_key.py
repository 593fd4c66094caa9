"""The page of a service that has keys, and no models yet."""

import pytest
from playwright.sync_api import expect

from tests.running import Server
from tests.web.visitor import chips_csv

KEY, STATION_KEY = "the-key-of-the-engineer", "the-key-of-the-station"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("keyed") / "models", api_key=KEY, predict_key=STATION_KEY) as running:
        yield running


def give(user, key):
    user.type("API key", key)
    user.page.keyboard.press("Enter")


def test_the_key_is_asked_for_once_and_never_put_in_an_address(visit, server):
    user = visit(server)
    user.expects_refusal(401, 403)
    user.sees("This service needs its key")
    user.finds_it_accessible()
    give(user, "a guess")
    user.sees("That key is wrong.")
    give(user, STATION_KEY)
    user.sees("this needs the API key")
    give(user, KEY)
    user.sees("No models yet.")
    user.finds_it_accessible()

    user.choose_file("first.csv", chips_csv())
    user.type("Degree", "2")
    user.press("Train")
    user.sees_the_plot()
    user.page.reload()
    user.sees_the_plot()
    assert not any(KEY in address for address in [*user.addresses, user.page.url])

    user.press("Forget the key")
    expect(user.page.get_by_label("API key")).to_be_focused()


def test_declining_to_give_the_key_leaves_a_way_back(visit, server):
    user = visit(server, "/#/train")
    user.expects_refusal(401)
    user.press("Cancel")
    user.press("Try again")
    give(user, KEY)
    user.sees("A file of past parts")
