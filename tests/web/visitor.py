"""Someone at the page, and the generated files that they bring."""

import csv
import io

import numpy as np
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from polylogit.model.demo import chips
from tests.web.browser import FIREFOX

ODD_NAMES = ("<img src=x onerror=alert(1)>", "$V_{dd}$ Größe")
MOST_TABS = 80
PHONE = {"width": 320, "height": 640}


def chips_csv(names=("test1", "test2"), label="result", verdicts=("FAIL", "PASS"), count=300):
    text = io.StringIO()
    scores, good = chips(count)
    rows = [
        [f"SN{row:05}", *part, verdicts[passed]]
        for row, (part, passed) in enumerate(zip(scores.tolist(), good.tolist(), strict=True))
    ]
    csv.writer(text).writerows([["serial", *names, label], *rows])
    return text.getvalue()


def with_column(name, cell, content=None):
    """`cell` gives the text for each row's number."""
    header, *rows = (content or chips_csv()).splitlines()
    return "\n".join([f"{name},{header}", *(f"{cell(at)},{row}" for at, row in enumerate(rows))])


def wide_csv(names, count=300):
    """A part is bad if its first score is high."""
    random = np.random.default_rng(0)
    scores = random.normal(1.8, 0.1, (count, len(names))).round(4)
    good = scores[:, 0] + random.normal(0, 0.04, count) < 1.9
    rows = [[*part, "PASS" if passed else "FAIL"] for part, passed in zip(scores.tolist(), good, strict=True)]
    return "\n".join(",".join(map(str, row)) for row in [[*names, "result"], *rows])


def train(server, name, content=None, **options):
    options = {"name": name, "degree": 2, "lambda": 1} | options
    return (
        server.http.post("/train", data=options, files={"file": content or chips_csv()})
        .raise_for_status()
        .json()
    )


class Visitor:
    def __init__(self, page, site):
        self.page, self.errors, self.addresses = page, [], []
        self._site, self._refusals = site, set()
        page.on("console", self._logged)
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("dialog", lambda alert: (self.errors.append(f"alert: {alert.message}"), alert.dismiss()))
        page.on("request", self._requested)

    def _logged(self, message):
        if message.type == "error" and not any(refusal in message.text for refusal in self._refusals):
            self.errors.append(message.text)

    def _requested(self, request):
        self.addresses.append(request.url)
        if not request.url.removeprefix("blob:").startswith((f"{self._site}/", "data:")):
            self.errors.append(f"outside request: {request.url}")

    def expects_refusal(self, *signs):
        """Chromium logs each refused request as an error, however well the page takes it."""
        self._refusals.update(f"status of {sign}" if isinstance(sign, int) else sign for sign in signs)
        self.errors[:] = [error for error in self.errors if not any(map(error.__contains__, self._refusals))]

    def role(self, role, name):
        return self.page.get_by_role(role, name=name, exact=True)

    def press(self, name):
        self.role("button", name).click()

    def follow(self, name):
        self.role("link", name).click()

    def type(self, label, text):
        self.page.get_by_label(label, exact=True).fill(text)

    def tabs_to(self, control, *keys):
        """Press Tab until the control has the focus, and then these keys."""
        control.wait_for(state="attached")
        for _ in range(MOST_TABS):
            if control.evaluate("element => element === document.activeElement"):
                break
            self.page.keyboard.press("Tab")
        expect(control).to_be_focused()
        for key in keys:
            self.page.keyboard.press(key)

    def choose_file(self, name, content):
        self.choose_files({name: content})

    def choose_files(self, contents, zone=0):
        files = [
            {
                "name": name,
                "mimeType": "",
                "buffer": content.encode() if isinstance(content, str) else content,
            }
            for name, content in contents.items()
        ]
        self.page.locator("input[type=file]").nth(zone).set_input_files(files)

    def loses_the_reply(self, address):
        """The next request with this in its address reaches the service, and its reply is lost."""
        lose = """(address) => {
            const real = fetch;
            let lost = false;
            window.fetch = async (path, request) => {
                const response = await real(path, request);
                if (lost || !path.includes(address)) return response;
                lost = true;
                throw new TypeError("lost");
            };
        }"""
        self.page.evaluate(lose, address)

    def expects_download(self):
        if FIREFOX:
            pytest.skip("Firefox saves the file, but Playwright is not told of it")
        return self.page.expect_download()

    def goes_offline(self):
        self.expects_refusal("ERR_FAILED")
        self.page.route("**/*", lambda route: route.abort())

    def drop_file(self, name, content):
        carry = """([name, text]) => {
            const dragged = new DataTransfer();
            dragged.items.add(new File([text], name));
            return dragged;
        }"""
        dragged = self.page.evaluate_handle(carry, [name, content])
        self.page.locator(".drop").dispatch_event("drop", {"dataTransfer": dragged})

    def sees(self, text):
        expect(self.page.locator("body")).to_contain_text(text)

    def never_sees(self, text):
        expect(self.page.locator("body")).not_to_contain_text(text)

    def stat(self, name):
        return self.page.locator(".stat", has_text=name).first.locator(".value")

    def sees_the_plot(self):
        self.page.locator(".plot img").evaluate("image => image.decode()")

    def finds_it_accessible(self):
        expect(self.page.locator("[aria-busy] > :not(.waiting)")).to_have_count(0)
        violations = Axe().run(self.page).response["violations"]
        assert [(found["id"], found["nodes"][0]["html"]) for found in violations] == []
        assert self.page.evaluate("document.documentElement.scrollWidth <= innerWidth")
