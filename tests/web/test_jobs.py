"""Following a training to its end."""

import pytest
from playwright.sync_api import expect

from tests.running import until
from tests.web.visitor import chips_csv

APART = "test1,result\n" + "".join(f"{x / 7},{'PASS' if x > 9 else 'FAIL'}\n" for x in range(20))


@pytest.fixture
def endless(server):
    """A job that would run for minutes keeps the page's job waiting, however fast the machine."""
    options = {"name": "endless", "degree": 12, "lambda": 1, "solver": "gradient_descent"}
    options |= {"iterations": 1_000_000, "learning_rate": 1e-12}
    job = server.http.post("/train?wait=false", data=options, files={"file": chips_csv(count=5000)}).json()
    until(lambda: server.http.get(f"/jobs/{job['id']}").json()["state"] == "running")
    yield job
    server.http.delete(f"/jobs/{job['id']}")


def test_a_cancelled_training_stores_nothing(visit, server, endless):
    user = visit(server, "/#/train")
    user.choose_file("unwanted.csv", chips_csv())
    user.press("Train")
    own = user.page.locator(".panel", has_text="Name it and train")
    expect(own.get_by_role("progressbar")).to_be_visible()
    user.sees("Waiting for its turn")
    own.get_by_role("button", name="Cancel").click()
    expect(own).to_contain_text("The training was cancelled")
    states = [job["state"] for job in server.http.get("/jobs").json()["jobs"][:2]]
    assert states == ["cancelled", "running"]
    assert server.http.get("/models/unwanted").status_code == 404
    expect(user.role("button", "Train")).to_be_enabled()


def test_a_failed_training_says_why(visit, server):
    user = visit(server, "/#/train")
    user.choose_file("apart.csv", APART)
    user.type("Degree", "1")
    user.type("Lambda", "0")
    user.press("Train")
    expect(user.page.get_by_role("alert")).to_contain_text("separat")
    user.page.reload()
    expect(user.page.locator(".jobs li", has_text="apart")).to_contain_text("separat")


def test_a_running_training_is_still_shown_after_a_reload_and_can_be_cancelled(visit, server, endless):
    user = visit(server, "/#/train")
    user.page.reload()
    job = user.page.locator(".jobs li", has_text="endless").first
    expect(job).to_contain_text("Training…")
    user.finds_it_accessible()
    job.get_by_role("button", name="Cancel").click()
    expect(job).to_contain_text("The training was cancelled")
    assert server.http.get(f"/jobs/{endless['id']}").json()["state"] == "cancelled"


def test_a_training_is_followed_through_lost_replies_and_stored_once(visit, server):
    user = visit(server, "/#/train")
    user.choose_file("flaky.csv", chips_csv())
    user.type("Degree", "2")
    user.loses_the_reply("train?")
    user.loses_the_reply("jobs/")
    user.press("Train")
    user.sees("Saved as flaky:1.")
    assert server.http.get("/models/flaky/versions").json()["total"] == 1


def test_a_cancel_that_comes_too_late_says_so(visit, server):
    user = visit(server, "/#/train")
    user.choose_file("late.csv", chips_csv())
    user.type("Degree", "2")
    held = []
    user.expects_refusal(409)
    user.page.route("**/jobs/*", lambda route: held.append(route), times=1)
    with user.page.expect_request("**/jobs/*"):
        user.press("Train")
    until(lambda: server.http.get("/models/late").is_success)
    user.press("Cancel")
    held[0].continue_()
    user.sees("It was too late to cancel. Saved as late:1.")
