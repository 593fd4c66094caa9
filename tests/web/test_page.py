"""Finding one's way, and reading each view."""

import re

import pytest
from playwright.sync_api import expect

from tests.web.visitor import ODD_NAMES, chips_csv, train, wide_csv


def test_axes_can_be_chosen_and_a_category_is_picked_from_its_levels(visit, server):
    header, *rows = chips_csv().splitlines()
    sites = (f"{('north', 'south')[at % 2]},{row}" for at, row in enumerate(rows))
    train(server, "sites", "\n".join([f"site,{header}", *sites]))
    user = visit(server, "/#/models/sites")
    with user.page.expect_response(re.compile(r"/plot\?y=site$")) as drawn:
        user.page.get_by_role("combobox", name="Up").select_option("site")
    assert drawn.value.ok
    user.follow("Try a part")
    expect(user.page.get_by_role("option")).to_have_text(["north", "south"])


def test_a_lost_connection_is_reported_and_can_be_retried(visit, server):
    user = visit(server, "/#/models/nothing")
    user.sees("There is no model named “nothing”")
    user.expects_refusal("ERR_INTERNET_DISCONNECTED")
    user.page.context.set_offline(True)
    user.follow("demo v1")
    user.sees("The service cannot be reached")
    user.page.context.set_offline(False)
    user.press("Try again")
    user.sees("demo version 1")


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 320)])
def test_every_view_is_accessible_and_fits(visit, server, scheme, width):
    user = visit(server, "/#/models/demo", color_scheme=scheme, viewport={"width": width, "height": 800})
    user.sees_the_plot()
    user.finds_it_accessible()
    user.follow("Try a part")
    user.type("test1", "1")
    user.type("test2", "1")
    user.press("Decide")
    user.sees("What each test contributes")
    user.finds_it_accessible()
    user.follow("Decide a file")
    user.sees("A file of parts to decide")
    user.choose_file("today.csv", chips_csv())
    user.sees("Download")
    user.finds_it_accessible()
    user.follow("Versions")
    user.sees("whatever is trained later")
    user.finds_it_accessible()
    user.follow("Retrain")
    user.sees("Train a new version of demo")
    user.choose_file("more.csv", chips_csv(ODD_NAMES, verdicts=(3, 2)))
    user.page.get_by_role("radio").first.check()
    user.finds_it_accessible()
    user.press("Answer")
    user.sees("until you promote the new version")
    user.finds_it_accessible()


def test_one_feature_on_both_axes_swaps_them_and_the_axes_outlast_a_reload(visit, server):
    train(server, "axes", wide_csv(["a", "b", "c"]), degree=1)
    user = visit(server, "/#/models/axes%3A1")
    for axis, feature in [("Across", "c"), ("Up", "b"), ("Up", "c")]:
        user.role("combobox", axis).select_option(feature)
    with user.page.expect_response(re.compile(r"/plot\?x=b&y=c$")) as drawn:
        user.page.reload()
    assert drawn.value.ok
