"""Finding one's way, and reading each view."""

import re

import pytest
from playwright.sync_api import expect

from tests.web.visitor import ODD_NAMES, PHONE, chips_csv, train, wide_csv, with_column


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
    user.goes_offline()
    user.follow("demo v1")
    user.sees("The service cannot be reached")
    user.page.unroute("**/*")
    user.press("Try again")
    user.sees("demo version 1")


LONG_NAMES = [
    f"leakage_current_of_the_input_pad_at_the_highest_supply_{end}" for end in ("cold", "hot", "room")
]


@pytest.fixture(scope="module")
def busy(server):
    """A model with long names, a second version that drops a limit, and recorded parts."""
    content = with_column("serial", lambda at: f"SN{at:05}", wide_csv(LONG_NAMES))
    train(server, "busy", content, degree=1, policy=f'{{"limits": {{"{LONG_NAMES[1]}": [1, 2]}}}}')
    server.http.post("/models/busy/policy", json={"limits": {}})
    server.http.post("/predict", data={"model": "busy"}, files={"file": content}).raise_for_status()
    return content


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 320)])
def test_every_view_is_accessible_and_fits(visit, server, busy, scheme, width):
    user = visit(
        server, color_scheme=scheme, place="/#/models/demo/line", viewport={"width": width, "height": 800}
    )

    def checks(text):
        user.sees(text)
        user.finds_it_accessible()

    user.page.locator(".parts summary").first.click()
    checks("Scores against training")
    user.follow("busy v1")
    user.sees_the_plot()
    checks("Where it accepts")
    user.follow("Tests")
    checks("held at their medians")
    user.follow("Policy")
    user.type(f"Low limit of {LONG_NAMES[0]}", "1.7")
    checks("With the edits")
    user.follow("Try a part")
    user.press("Fill in a typical part")
    user.press("Decide")
    checks("What each test contributes")
    for tab, prompt, result in [
        ("Decide a file", "parts to decide", "Download"),
        ("Evaluate", "their verdicts", "Nothing was stored"),
    ]:
        user.follow(tab)
        user.sees(prompt)
        user.choose_file("today.csv", busy)
        checks(result)
    user.follow("Compare")
    user.press("Compare on the record")
    checks("parts otherwise")
    user.follow("Versions")
    checks("Version 1 was trained")
    user.follow("Retrain")
    user.sees("Train a new version of busy")
    user.choose_file("more.csv", chips_csv(ODD_NAMES, verdicts=(3, 2)))
    user.page.get_by_role("radio").first.check()
    checks("Which value means")
    user.press("Answer")
    checks("until you promote the new version")


def test_the_plot_s_text_keeps_its_size_on_a_phone(visit, server, busy):
    user = visit(server, "/#/models/busy", viewport=PHONE)
    user.sees_the_plot()
    assert user.page.locator(".plot img").evaluate("image => image.width / image.naturalWidth") > 0.85


def test_a_test_is_found_and_its_curve_is_shown(visit, server):
    train(server, "many", wide_csv([f"t{at}" for at in range(14)]), degree=1)
    user = visit(server, "/#/models/many/tests")
    expect(user.page.get_by_role("rowheader").first).to_have_text("t0")  # the one that decides
    user.type("Find a test", "T13")
    expect(user.page.get_by_role("rowheader")).to_have_text(["t13"])
    user.press("t13")
    expect(user.role("img", "The probability that a part is good, along t13")).to_be_visible()
    with user.expects_download() as saved:
        user.press("Report")
    assert "many:1" in saved.value.path().read_text()


def test_a_model_is_trained_limited_promoted_and_used_by_keyboard_alone(visit, server):
    user = visit(server, "/#/train")
    user.tabs_to(user.page.locator("input[type=file]"))
    user.choose_file("keyed.csv", chips_csv())  # The system's own dialog comes between.
    user.tabs_to(user.page.get_by_label("Degree"), "2", "Enter")
    user.sees("Saved as keyed:1.")
    user.tabs_to(user.role("link", "Policy"), "Enter")
    user.tabs_to(user.role("textbox", "High limit of test1"), "0", "Enter")
    user.tabs_to(user.role("button", "Save"), "Enter")
    user.sees("Saved as keyed:2.")
    user.tabs_to(user.role("link", "Versions"), "Enter")
    user.tabs_to(user.role("button", "Promote keyed:2"), "Enter")
    user.tabs_to(user.role("button", "Confirm"), "Enter")
    user.sees("now get keyed:2.")
    user.tabs_to(user.role("link", "Try a part"), "Enter")
    user.tabs_to(user.role("textbox", "test1"), "1", "Tab", "0", "Enter")
    user.sees("breaks its hard limit: at most 0.")


def test_one_feature_on_both_axes_swaps_them_and_the_axes_outlast_a_reload(visit, server):
    train(server, "axes", wide_csv(["a", "b", "c"]), degree=1)
    user = visit(server, "/#/models/axes%3A1")
    for axis, feature in [("Across", "c"), ("Up", "b"), ("Up", "c")]:
        user.role("combobox", axis).select_option(feature)
    with user.page.expect_response(re.compile(r"/plot\?x=b&y=c$")) as drawn:
        user.page.reload()
    assert drawn.value.ok
