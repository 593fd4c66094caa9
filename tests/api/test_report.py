from html.parser import HTMLParser

import polylogit
from tests.examples import oval

MARKUP = "<script>alert(1)</script>"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.addresses, self.text = set(), [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_the_report_holds_the_facts_loads_nothing_and_keeps_words_as_text(http):
    scores, labels = oval()
    body = {
        "name": "audited",
        "features": [MARKUP, "idd"],
        "scores": scores.tolist(),
        "labels": labels.tolist(),
    }
    http.post("/train", json=body, params={"by": f"{MARKUP} team"}).raise_for_status()
    card = http.post(
        "/models/audited/policy?note=from+the+sheet", json={"limits": {"idd": [-1.25, 2]}}
    ).json()
    page = Page(http.get("/models/audited:2/report").text)
    escapes = card["validation"]["escape_rate"]
    facts = [f"{escapes[end]:.1%}" for end in ("value", "low", "high")]
    for fact in (
        *facts,
        "[-1.25, 2]",
        "not live; audited:1 was",
        "from the sheet",
        f"{MARKUP} team",
        "400, of which",
    ):
        assert fact in page.text
    assert card["formula"] in page.text
    assert "script" not in page.tags
    assert [address[:11] for address in page.addresses] == ["data:image/"] * 2


def test_a_model_shows_its_card_and_plot_in_a_notebook():
    model = polylogit.train(*oval(), features=[MARKUP, "idd"])
    page = Page(model._repr_html_())
    assert f"{model.card.validation.escape_rate.value:.1%} of bad parts accepted" in page.text
    assert (MARKUP in page.text, "script" in page.tags, len(page.addresses)) == (True, False, 1)
