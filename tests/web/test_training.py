"""From a file to a model."""

import re

import pytest
from playwright.sync_api import expect

from scripts.stdf_writer import lot
from tests.web.visitor import ODD_NAMES, chips_csv, train, with_column

GAPPED = with_column("test0", lambda at: "" if at % 3 else at % 17 / 7)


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
    user = visit(server, "/#/train")
    user.choose_file("gaps.csv", GAPPED)
    user.page.get_by_role("radio", name="Fill each gap").check()
    user.press("Answer")
    user.type("Degree", "2")
    user.press("Train")
    user.sees("filled with the median")


def test_a_change_that_fails_leaves_the_columns_as_they_were(visit, server):
    user = visit(server, "/#/train")
    user.choose_file("kept.csv", chips_csv())
    user.type("Model name", "typed")
    user.goes_offline()
    user.role("combobox", "Use of test2").select_option("Left out")
    user.sees("The service cannot be reached")
    expect(user.role("combobox", "Use of test2")).to_have_value("score")
    expect(user.page.get_by_label("Model name")).to_have_value("typed")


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


def test_on_a_retrain_gaps_say_what_changes_for_stations_or_the_column_is_left_out(visit, server):
    whole = with_column("test0", lambda at: at % 17 / 7)
    train(server, "gapped", whole, policy='{"limits": {"test0": [0, 9], "test1": [-9, 9]}}')
    user = visit(server, "/#/train/gapped")
    user.choose_file("gaps.csv", GAPPED)
    user.page.get_by_role("radio", name="Fill each gap").check()
    user.never_sees("impute")
    user.press("Answer")
    user.sees("Stations will fill a missing score with its median")

    user.choose_file("gaps.csv", GAPPED)
    user.page.get_by_role("radio", name="Leave out test0").check()
    user.press("Answer")
    user.sees("It no longer reads or checks test0")
    user.never_sees("Stations will fill")
    user.type("Degree", "2")
    user.press("Train")
    user.sees("Saved as gapped:2.")
    card = server.http.get("/models/gapped:2").json()
    assert card["features"] == ["test1", "test2"]
    assert (card["policy"]["missing"], card["policy"]["limits"]) == ("review", {"test1": [-9, 9]})


def test_train_waits_for_a_changed_column_to_be_read(visit, server):
    user = visit(server, "/#/train")
    user.choose_file("hasty.csv", chips_csv())
    user.type("Degree", "2")
    held = []
    user.page.route("**/inspect", lambda route: held.append(route), times=1)
    with user.page.expect_request("**/inspect"):
        user.role("combobox", "Use of test2").select_option("Left out")
    user.role("button", "Train").press("Enter")
    expect(user.role("button", "Train")).to_be_disabled()
    held[0].continue_()
    user.sees("Saved as hasty:1.")
    assert server.http.get("/models/hasty").json()["features"] == ["test1"]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (chips_csv(label="defect", verdicts=(1, 0)), "Which value means that a part is good?"),
        (with_column("lot", lambda at: f"L{at // 100}"), "Check the columns"),
        ("a;result\n1,250;PASS\n2,500;FAIL\n".replace(";", "\t"), "A comma, as in 1,25"),
        (chips_csv().replace("FAIL", "RETEST", 9), "Which values mean that a part is bad?"),
    ],
    ids=["verdict", "lot", "decimal", "stray"],
)
def test_questions_and_warnings_name_no_option(visit, server, content, words):
    user = visit(server, "/#/train")
    user.expects_refusal(422)
    user.choose_file("worded.csv", content)
    user.sees(words)
    text = user.page.locator("#view").inner_text().partition("Recent trainings")[0]
    assert not re.search(r"\w=|\w_\w|[{}]|\bgroup\b", text)


def test_any_name_becomes_one_that_the_service_takes(visit, server):
    user = visit(server, "/#/train")
    user.choose_file("Prüfdaten.csv", chips_csv())
    expect(user.page.get_by_label("Model name")).to_have_value("prufdaten")
    user.type("Model name", "温度")
    user.sees("A name needs a letter from a to z or a digit.")
    user.type("Model name", "Line 7")
    user.sees("Stations will ask for it as “line-7”.")
    user.type("Degree", "2")
    user.press("Train")
    user.sees("Saved as line-7:1.")


def test_a_file_of_one_class_is_refused_before_train(visit, server):
    user = visit(server, "/#/train")
    user.choose_file("perfect.csv", chips_csv(verdicts=("PASS", "PASS")))
    user.sees("There are no bad parts here")
    expect(user.role("button", "Train")).to_have_count(0)


def test_several_files_are_trained_on_with_the_verdicts_of_another(visit, server):
    header, *rows = (line.rpartition(",") for line in chips_csv().splitlines())
    halves = {
        f"{name}.csv": "\n".join(row[0] for row in [header, *rows[at::2]]) for at, name in enumerate("ab")
    }
    verdicts = "\n".join(f"{row[0].split(',')[0]},{row[2]}" for row in [header, *rows])
    user = visit(server, "/#/train/joined")
    user.press("The verdicts are in another file")
    user.choose_files({"final.csv": verdicts}, zone=1)
    user.choose_files(halves)
    user.sees("300 rows. A part is good if its verdict is PASS")
    user.type("Degree", "2")
    user.press("Train")
    user.sees("Saved as joined:1.")
    user.sees("a.csv, b.csv")


def test_an_stdf_file_trains_a_model_with_its_limits(visit, server):
    user = visit(server, "/#/train")
    user.choose_file("wafer.stdf", b"".join(lot(400, [("vdd", 1.5, 2, "V"), ("idd", 0.25, 0.5, "A")])))
    user.type("Degree", "1")
    user.press("Train")
    user.sees("Saved as wafer:1.")
    user.sees("100 vdd: 1.5 to 2 V")
