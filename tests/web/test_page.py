"""The page's flows, against one real service."""

import csv
import re

import pytest
from playwright.sync_api import expect

from tests.running import until
from tests.web.visitor import chips_csv, train

ODD_NAMES = ("<img src=x onerror=alert(1)>", "$V_{dd}$ Größe")


def serving(server, name):
    return server.http.get(f"/models/{name}").json()["id"]


def test_a_dropped_file_becomes_a_model(visit, server):
    user = visit(server, "/#/train")
    user.drop_file("Line 4.csv", chips_csv())
    user.sees("300 rows. A part is good if its verdict is PASS, and bad if it is FAIL.")
    for column, role in {"serial": "ignored", "test1": "score", "result": "label"}.items():
        expect(user.role("combobox", f"Use of {column}")).to_have_value(role)
    user.press("Train")
    user.sees("Saved as line-4:1.")
    user.sees_the_plot()

    escapes = server.http.get("/models/line-4").json()["validation"]["escape_rate"]
    expect(user.stat("Escapes")).to_have_text(f"{escapes['value']:.1%}")
    user.sees(f"95% bounds: {escapes['low']:.1%} to {escapes['high']:.1%}")
    user.follow("demo v1")
    expect(user.role("heading", "demo version 1")).to_be_focused()


def test_answers_and_changed_columns_reach_the_training(visit, server):
    user = visit(server, "/#/train")
    user.choose_file("asked.csv", chips_csv(label="defect", verdicts=(1, 0)))
    user.sees("Which value means that a part is good?")
    expect(user.role("button", "Train")).to_have_count(0)
    user.page.get_by_role("radio", name=re.compile(r"^1 ")).check()
    user.press("Answer")
    user.press("Swap good and bad")
    user.sees("good if its verdict is 0")
    user.role("combobox", "Use of test2").select_option("Left out")
    expect(user.page.locator("[aria-busy]")).to_have_count(0)
    user.type("Degree", "4")
    user.press("Train")
    user.sees("Saved as asked:1.")
    card = server.http.get("/models/asked").json()
    assert (card["labels"]["accept"], card["features"], card["degree"]) == ([0], ["test1"], 4)


def test_a_name_that_is_typed_shows_the_columns_as_its_retrain_will_read_them(visit, server):
    train(server, "known", accept_label="FAIL")
    user = visit(server, "/#/train")
    user.choose_file("fresh.csv", chips_csv())
    user.sees("good if its verdict is PASS")
    user.type("Model name", "known")
    user.sees("good if its verdict is FAIL")


def test_a_column_that_gives_the_label_away_is_asked_about(visit, server):
    header, *rows = chips_csv().splitlines()
    user = visit(server, "/#/train")
    user.choose_file(
        "leak.csv", "\n".join([f"flag,{header}", *(f"{int('PASS' in row)},{row}" for row in rows)])
    )
    user.sees("flag gives the label away")
    user.finds_it_accessible()
    user.press("Answer")
    expect(user.role("combobox", "Use of flag")).to_have_value("ignored")
    expect(user.role("button", "Train")).to_be_focused()


def test_an_answer_about_gaps_sets_the_policy(visit, server):
    header, *rows = chips_csv().splitlines()
    gapped = (f"{'' if at % 3 else at % 17 / 7},{row}" for at, row in enumerate(rows))
    user = visit(server, "/#/train")
    user.choose_file("gaps.csv", "\n".join([f"test0,{header}", *gapped]))
    user.page.get_by_role("radio", name="impute").check()
    user.press("Answer")
    user.type("Degree", "2")
    user.press("Train")
    user.sees("filled with the median")


def test_a_change_that_fails_leaves_the_columns_as_they_were(visit, server):
    user = visit(server, "/#/train")
    user.choose_file("kept.csv", chips_csv())
    user.type("Model name", "typed")
    user.expects_refusal("ERR_INTERNET_DISCONNECTED")
    user.page.context.set_offline(True)
    user.role("combobox", "Use of test2").select_option("Left out")
    user.sees("The service cannot be reached")
    expect(user.role("combobox", "Use of test2")).to_have_value("score")
    expect(user.page.get_by_label("Model name")).to_have_value("typed")


def test_a_cancelled_training_stores_nothing(visit, server):
    user = visit(server, "/#/train")
    user.choose_file("unwanted.csv", chips_csv())
    user.sees("Name it and train")
    # A job that would run for minutes keeps the page's job waiting, however fast the machine.
    endless = {"name": "endless", "degree": 12, "lambda": 1, "solver": "gradient_descent"}
    endless |= {"iterations": 1_000_000, "learning_rate": 1e-12}
    job = server.http.post("/train?wait=false", data=endless, files={"file": chips_csv(count=5000)}).json()
    until(lambda: server.http.get(f"/jobs/{job['id']}").json()["state"] == "running")
    user.press("Train")
    expect(user.page.get_by_role("progressbar")).to_be_visible()
    user.sees("Waiting for its turn")
    user.press("Cancel")
    user.sees("The training was cancelled")
    states = [job["state"] for job in server.http.get("/jobs").json()["jobs"][:2]]
    server.http.delete(f"/jobs/{job['id']}")
    assert states == ["cancelled", "running"]
    assert server.http.get("/models/unwanted").status_code == 404
    expect(user.role("button", "Train")).to_be_enabled()


def test_a_failed_training_says_why(visit, server):
    user = visit(server, "/#/train")
    user.choose_file(
        "apart.csv", "test1,result\n" + "".join(f"{x / 7},{'PASS' if x > 9 else 'FAIL'}\n" for x in range(20))
    )
    user.type("Degree", "1")
    user.type("Lambda", "0")
    user.press("Train")
    expect(user.page.get_by_role("alert")).to_contain_text("separat")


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


def test_a_typed_part_is_decided_and_explained(visit, server):
    reply = server.http.post("/predict", json={"model": "demo", "scores": [0.5, 0.5], "explain": True}).json()
    user = visit(server, "/#/models/demo/part")
    user.type("test1", "0.5")
    user.type("test2", "0.5")
    user.page.keyboard.press("Enter")
    expect(user.page.locator(".verdict")).to_have_text("Accept")
    user.sees(f"good is {reply['probability']:.1%}")
    for name, share in reply["contributions"].items():
        user.sees(name + f"{share:+.2f}".replace("-", "−"))
    for score, reason in {"9.91e37": "“test2” lies far beyond", "": "“test2” is empty"}.items():
        user.type("test2", score)
        expect(user.page.locator(".verdict")).to_have_count(0)
        user.press("Decide")
        user.sees(reason)
        expect(user.page.locator(".verdict")).to_have_text("Review")


def test_a_file_is_decided_and_downloaded(visit, server):
    user = visit(server, "/#/models/demo/file")
    user.expects_refusal(422)
    user.choose_file("wrong.csv", "serial,test1\n007,0\n")
    expect(user.page.get_by_role("alert")).to_contain_text("test2")
    user.choose_file("today.csv", "serial,test1,test2\n007,0,0.2\n008,0.1,0.3\n009,-1,1\n010,OVLD,0\n")
    for name, parts in {"Accepted": "2", "Rejected": "1", "For review": "1"}.items():
        expect(user.stat(name)).to_have_text(parts)
    with user.page.expect_download() as saved:
        user.follow("Download today-decided.csv")
    rows = csv.DictReader(saved.value.path().read_text().splitlines())
    decided = {row["serial"]: row["decision"] for row in rows}
    assert decided == {"007": "accept", "008": "accept", "009": "reject", "010": "review"}


def test_column_names_appear_as_typed(visit, server):
    user = visit(server, "/#/train")
    user.choose_file("odd.csv", chips_csv(ODD_NAMES))
    for name in ODD_NAMES:
        expect(user.role("rowheader", name)).to_be_visible()
    user.type("Degree", "2")
    user.press("Train")
    user.sees(", ".join(ODD_NAMES))
    user.sees_the_plot()
    user.follow("Try a part")
    for name in ODD_NAMES:
        user.type(name, "0")
    user.press("Decide")
    for name in ODD_NAMES:
        expect(user.page.locator(".bars")).to_contain_text(name)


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


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 360)])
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
