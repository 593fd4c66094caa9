"""Watching a line, finding a part, and comparing versions."""

import csv

from playwright.sync_api import expect

from tests.web.visitor import chips_csv, train, with_column


def decide(server, name, **fields):
    server.http.post("/predict", json={"model": name, **fields}).raise_for_status()


def test_the_demo_s_line_opens_on_its_drifting_site_and_is_marked_as_generated(visit, server):
    user = visit(server, "/#/models/demo/line")
    expect(user.page.locator(".alarms li").first).to_contain_text("test1 reads high on site 3")
    user.sees("Its parts are generated")
    expect(
        user.role("img", "The mean of test1 on each site, over time").locator(".line.reject")
    ).to_have_count(1)
    user.type("Identifier", "generated-0042")
    user.page.keyboard.press("Enter")
    expect(user.page.locator(".parts li")).to_have_count(1)
    user.sees("lot generated-1 · site 2")


def test_generated_parts_never_come_back_beside_real_ones(http):
    for query, generated in {"": False, "?model=demo": False, "?model=demo:1": True}.items():
        export = http.get(f"/decisions{query}", headers={"Accept": "text/csv"})
        listed = http.get(f"/decisions{query}").raise_for_status()
        assert ("generated-" in export.text, "generated-" in listed.text) == (generated, generated)


def test_a_part_is_found_with_its_scores_version_and_reason_and_gets_its_outcome(visit, server):
    train(server, "traced", policy='{"limits": {"test1": [-1, 0.5]}}')
    user = visit(server, "/#/models/traced/line")
    user.sees("No parts yet")
    user.never_sees("generated")
    decide(server, "traced", id=["<i>A</i>", "B"], lot="L7", scores=[[0.75, 0.2], [0, 0.2]])
    user.type("Identifier", "<i>A</i>")
    user.press("Find")
    user.sees("traced:1 · lot L7")
    user.sees("“test1” is 0.75, which breaks its hard limit: -1 to 0.5.")
    expect(user.page.locator(".scores")).to_have_text("test10.75test20.2")
    with user.expects_download() as saved:
        user.press("Download as CSV")
    assert [row["id"] for row in csv.DictReader(saved.value.path().read_text().splitlines())] == ["<i>A</i>"]

    user.choose_file("returns.csv", "serial,result\nB,FAIL\nC,PASS\n")
    user.sees("1 outcome joined a recorded part, 1 found none")
    expect(user.stat("Proven escapes")).to_have_text("1")


def test_trials_stay_out_of_the_line_and_its_own_files_go_in(visit, server):
    train(server, "tried")
    user = visit(server, "/#/models/tried/part")
    user.press("Fill in a typical part")
    user.press("Decide")
    user.sees("Decided by tried:1")
    user.follow("Decide a file")
    for of_the_line, count in [(False, 7), (True, 5)]:
        user.page.get_by_role("checkbox").set_checked(of_the_line)
        user.choose_file("lot.csv", chips_csv(count=count))
        user.sees(f"of {count} parts")
    assert server.http.get("/models/tried/monitor").json()["decisions"]["parts"] == 5


def test_a_version_is_compared_with_the_live_one_on_the_record_and_on_a_file(visit, server):
    train(server, "rivals")
    server.http.post("/models/rivals/policy", json={"limits": {"test1": [None, 0]}})
    decide(server, "rivals", id=["left", "right"], scores=[[-0.1, 0.2], [0.1, 0.2]])
    user = visit(server, "/#/models/rivals/compare")
    user.sees('It adds a hard limit on "test1"')
    user.press("Compare on the record")
    user.sees("rivals:2 decides 1 of 2 parts otherwise.")
    expect(user.page.locator("tr", has_text="right")).to_contain_text("Reject")
    user.choose_file("lot.csv", with_column("lot", lambda _: "L1", chips_csv(count=40)))
    user.sees("A verdict is known for 40.")
