"""Trying parts and files on a model."""

import csv

import pytest
from playwright.sync_api import expect

from tests.web.visitor import PHONE, chips_csv, train, wide_csv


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
    with user.expects_download() as saved:
        user.follow("Download today-decided.csv")
    rows = csv.DictReader(saved.value.path().read_text().splitlines())
    decided = {row["serial"]: row["decision"] for row in rows}
    assert decided == {"007": "accept", "008": "accept", "009": "reject", "010": "review"}


@pytest.fixture(scope="module")
def wide(server):
    """31 tests, with a hard limit on one, and gaps filled."""
    policy = '{"limits": {"t1": [1, 2.5]}, "missing": "impute"}'
    return train(server, "wide", wide_csv([f"t{at}" for at in range(31)]), degree=1, policy=policy)


def test_scores_and_a_decided_file_outlast_another_tab_and_a_reload(visit, server, wide):
    user = visit(server, "/#/models/wide/part")
    user.type("t30", "1.75")
    user.follow("Decide a file")
    user.sees("A file of parts to decide")
    user.choose_file("lot.csv", wide_csv(wide["features"], 5))
    user.sees("Download lot-decided.csv")
    user.page.reload()
    with user.expects_download() as saved:
        user.follow("Download lot-decided.csv")
    assert len(list(csv.DictReader(saved.value.path().read_text().splitlines()))) == 5
    user.follow("Try a part")
    expect(user.page.get_by_label("t30")).to_have_value("1.75")


def test_a_part_starts_from_a_typical_one_and_its_reason_is_in_view_with_its_numbers(visit, server, wide):
    user = visit(server, "/#/models/wide/part", viewport=PHONE)
    user.press("Fill in a typical part")
    user.press("Decide")
    expect(user.page.locator(".verdict")).to_have_text("Accept")
    expect(user.page.locator(".verdict")).to_be_in_viewport(ratio=1)
    for score, words in {
        "1,81": "“t1” is “1,81”, which is not a plain number. Use a point for decimals",
        "2.6": "“t1” is 2.6, which breaks its hard limit: 1 to 2.5.",
    }.items():
        user.type("t1", score)
        user.page.keyboard.press("Enter")
        expect(user.page.get_by_text(words)).to_be_in_viewport()
    user.type("t1", "1.8")
    user.type("t2", "")
    user.press("Decide")
    user.sees("fills each empty score with its training median, here “t2”")


def test_a_lot_is_evaluated(visit, server):
    lot = chips_csv(count=120)
    expected = server.http.post("/models/demo/evaluate", files={"file": lot}).json()
    user = visit(server, "/#/models/demo/evaluate")
    user.choose_file("fresh.csv", lot)
    expect(user.stat("Review")).to_have_text(f"{expected['review_rate']:.1%}")
    user.sees("demo:1 on 120 parts")
