"""Saving versions, and which of them is live."""

import pytest
from playwright.sync_api import expect

from tests.web.visitor import chips_csv, train


def serving(server, name):
    return server.http.get(f"/models/{name}").json()["id"]


def test_a_threshold_is_chosen_by_keyboard_and_saved(visit, server):
    curve = train(server, "strict", policy='{"threshold": 0.5}')["validation"]["trade_off"]
    server.http.delete("/models/strict/aliases/production")
    user = visit(server, "/#/models/strict")
    expect(user.role("button", "Save as a new version")).to_be_disabled()
    user.page.get_by_role("slider").focus()
    for key in ["ArrowRight"] * 6 + ["Tab", "Enter"]:
        user.page.keyboard.press(key)
    (point,) = (point for point in curve if point["threshold"] == 0.8)
    expect(user.page.locator(".readout")).to_contain_text(f"Overkill{point['overkill_rate']:.1%}")
    user.sees("The new version goes live at once")
    user.press("Save")
    user.sees("Saved as strict:2. Stations that ask for “strict” now get this version.")
    assert server.http.get("/models/strict").json()["policy"]["threshold"] == 0.8


def test_a_version_saved_behind_production_is_not_live(visit, server):
    train(server, "held")
    server.http.put("/models/held/aliases/production", json={"version": 1})
    user = visit(server, "/#/models/held")
    user.page.get_by_role("slider").press("End")
    user.press("Save as a new version")
    user.sees("keep held:1, which is in production")
    user.press("Save")
    user.sees("still get held:1")
    user.sees("not live")


def test_versions_are_promoted_and_rolled_back(visit, server):
    train(server, "moved")
    server.http.post("/models/moved/policy?promote=true", json={"threshold": 0.9})
    user = visit(server, "/#/models/moved/versions")
    user.press("Roll back to moved:1")
    user.press("Cancel")
    assert serving(server, "moved") == "moved:2"
    for action, version in [
        ("Roll back to moved:1", "moved:1"),
        ("Follow the newest version", "moved:2"),
        ("Roll back to moved:1", "moved:1"),
        ("Promote moved:2", "moved:2"),
    ]:
        user.press(action)
        user.press("Confirm")
        user.sees(f"now get {version}.")
        assert serving(server, "moved") == version


def test_a_rollback_that_drops_a_limit_is_spelt_out_and_needs_a_second_yes(visit, server):
    train(server, "limited")
    server.http.post("/models/limited/policy?promote=true", json={"limits": {"test1": [-1, 1]}})
    user = visit(server, "/#/models/limited/versions")
    user.expects_refusal(409)
    for answer, outcome, live in [("Cancel", "Nothing was changed", 2), ("Go live anyway", "now get", 1)]:
        user.press("Roll back to limited:1")
        user.press("Confirm")
        user.sees('drops the hard limit on "test1"')
        user.press(answer)
        user.sees(outcome)
        assert serving(server, "limited") == f"limited:{live}"


def test_a_damaged_version_can_be_rolled_back(visit, server):
    train(server, "torn")
    server.http.delete("/models/torn/aliases/production")
    (server.models_dir / "torn" / "2.json").write_text("{")
    user = visit(server, "/#/models/torn:2")
    user.expects_refusal(409)
    expect(user.page.get_by_role("alert")).to_contain_text("torn")
    user.follow("Versions")
    user.page.get_by_role("button", name="torn:1").click()
    user.press("Confirm")
    user.sees("now get torn:1")


def promoted_elsewhere(server, name):
    server.http.post(f"/models/{name}/policy?promote=true", json={"limits": {"test1": [-0.1, 0.1]}})


def test_a_part_is_decided_by_the_version_that_went_live_meanwhile(visit, server):
    train(server, "overtaken")
    user = visit(server, "/#/models/overtaken/part", polls=False)
    user.type("test1", "0.2")
    user.type("test2", "0.2")
    promoted_elsewhere(server, "overtaken")
    user.press("Decide")
    user.sees("Decided by overtaken:2")
    user.sees("“test1” is 0.2, which breaks its hard limit: -0.1 to 0.1.")
    expect(user.page.locator(".heading")).to_contain_text("version 2live")


def test_dialogs_and_messages_name_the_version_that_is_live_now(visit, server):
    train(server, "stale")
    user = visit(server, "/#/models/stale:1", polls=False)
    user.page.get_by_role("slider").press("End")
    promoted_elsewhere(server, "stale")
    user.press("Save as a new version")
    user.sees("keep stale:2, which is in production")
    user.sees('drops the hard limit on "test1"')
    user.press("Save")
    user.sees("still get stale:2")

    user.follow("Versions")
    user.sees("whatever is trained later")
    server.http.post("/models/stale:2/policy", json={"threshold": 0.7})
    user.press("Follow the newest version")
    user.sees("get stale:4 from their next part on")
    user.press("Confirm")
    user.sees("now get stale:4.")


def test_a_retrain_says_that_it_has_come_to_go_live_at_once(visit, server):
    train(server, "loosed")
    user = visit(server, "/#/train/loosed", polls=False)
    user.choose_file("more.csv", chips_csv())
    user.type("Degree", "2")
    user.sees("keep loosed:1")
    server.http.delete("/models/loosed/aliases/production")
    user.press("Train")
    dialog = user.page.get_by_role("dialog")
    expect(dialog).to_contain_text("The new version goes live at once")
    dialog.get_by_role("button", name="Train").click()
    user.sees("Saved as loosed:2. Stations that ask for “loosed” now get this version.")


def test_a_save_whose_reply_is_lost_stores_one_version(visit, server):
    train(server, "single")
    user = visit(server, "/#/models/single")
    user.page.get_by_role("slider").press("End")
    user.loses_the_reply("/policy?")
    user.press("Save as a new version")
    user.press("Save")
    user.sees("Saved as single:2.")
    assert server.http.get("/models/single/versions").json()["total"] == 2


@pytest.mark.parametrize("threshold", ["0.77", "0.9999"])
def test_the_slider_starts_at_the_stored_threshold(visit, server, threshold):
    name = f"at-{threshold[2:]}"
    train(server, name, policy=f'{{"threshold": {threshold}}}')
    user = visit(server, f"/#/models/{name}")
    expect(user.page.locator(".readout")).to_contain_text(f"Threshold{threshold}Escapes")
    expect(user.page.locator(".readout")).to_contain_text(f"Overkill{user.stat('Overkill').inner_text()}")


def test_a_rollback_that_fails_far_down_the_list_is_reported_in_view(visit, server):
    train(server, "long")
    for step in range(14):
        server.http.post("/models/long/policy?promote=true", json={"threshold": 0.5 + step / 100})
    user = visit(server, "/#/models/long/versions")
    user.press("Roll back to long:1")
    user.sees("from their next part on")
    (server.models_dir / "long" / "1.json").write_text("{")
    user.expects_refusal(409)
    user.press("Confirm")
    expect(user.page.get_by_role("alert")).to_be_in_viewport(ratio=1)


def test_a_policy_shows_its_rates_before_it_is_saved_and_is_promoted_with_a_note(visit, server):
    train(server, "edited")
    user = visit(server, "/#/models/edited/policy")
    user.type("High limit of test1", "0,4")
    user.sees("Use a point for decimals")
    user.type("High limit of test1", "0.4")
    user.role("radio", "Costs").check()
    user.type("Cost of an escape", "9")
    user.type("Cost of overkill", "1")
    user.page.reload()
    user.sees("It accepts from 0.9, and rejects below 0.9.")
    shown = user.page.locator("tr", has_text="With the edits").inner_text()
    assert server.http.get("/models/edited/versions").json()["total"] == 1
    user.press("Save as a new version")
    user.press("Save")
    user.sees("Saved as edited:2.")
    card = server.http.get("/models/edited:2").json()
    assert (card["policy"]["limits"], card["policy"]["costs"]["escape"]) == ({"test1": [None, 0.4]}, 9)
    assert f"{card['validation']['overkill_rate']['value']:.1%}" in shown

    user.follow("Versions")
    user.press("Promote edited:2")
    expect(user.page.get_by_role("dialog")).to_contain_text('adds a hard limit on "test1" (at most 0.4)')
    user.never_sees("reject_below")
    user.type("Note for the history", "<b>from the data sheet</b>")
    user.type("Your name", "night shift")
    user.finds_it_accessible()
    user.press("Confirm")
    expect(user.page.locator(".events tbody tr").first).to_contain_text(
        "night shift<b>from the data sheet</b>"
    )
    assert serving(server, "edited") == "edited:2"


def test_a_second_policy_change_keeps_the_limits_of_one_that_waits(visit, server):
    train(server, "summed")
    server.http.post("/models/summed/policy", json={"limits": {"test1": [-1, 1]}})
    user = visit(server, "/#/models/summed/policy")
    user.sees("This starts from summed:2")
    user.type("Low limit of test2", "-2")
    user.page.keyboard.press("Enter")
    user.press("Save")
    user.sees("Saved as summed:3.")
    limits = server.http.get("/models/summed:3").json()["policy"]["limits"]
    assert limits == {"test1": [-1, 1], "test2": [-2, None]}
