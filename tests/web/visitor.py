"""Someone at the page, and the generated files that they bring."""

import csv
import io

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from polylogit.model.demo import chips


def chips_csv(names=("test1", "test2"), label="result", verdicts=("FAIL", "PASS"), count=300):
    text = io.StringIO()
    scores, good = chips(count)
    rows = [
        [f"SN{row:05}", *part, verdicts[passed]]
        for row, (part, passed) in enumerate(zip(scores.tolist(), good.tolist(), strict=True))
    ]
    csv.writer(text).writerows([["serial", *names, label], *rows])
    return text.getvalue()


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

    def choose_file(self, name, content):
        file = {"name": name, "mimeType": "text/csv", "buffer": content.encode()}
        self.page.locator("input[type=file]").set_input_files(file)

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

    def stat(self, name):
        return self.page.locator(".stat", has_text=name).first.locator(".value")

    def sees_the_plot(self):
        self.page.locator(".plot img").evaluate("image => image.decode()")

    def finds_it_accessible(self):
        expect(self.page.locator("[aria-busy] > :not(.waiting)")).to_have_count(0)
        violations = Axe().run(self.page).response["violations"]
        assert [(found["id"], found["nodes"][0]["html"]) for found in violations] == []
        assert self.page.evaluate("document.documentElement.scrollWidth <= innerWidth")
