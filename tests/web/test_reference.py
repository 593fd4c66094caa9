"""The API reference at /docs, and what the browser is told about the page's files."""

from playwright.sync_api import expect

# In an order in which each example finds what it names: training makes example:1, which is deleted later.
EXAMPLES = {
    "predict": 200,
    "train": 201,
    "evaluate": 200,
    "plot": 200,
    "set_alias": 200,
    "change_policy": 201,
    "delete_version": 204,
    "show_history": 200,
    "infer": 200,
}


def test_the_examples_run_from_try_it_out(visit, server):
    page = visit(server, "/docs").page
    for operation, status in EXAMPLES.items():
        block = page.locator(f".opblock[id$='-{operation}']")
        block.locator(".opblock-summary-control").click()
        block.get_by_role("button", name="Try it out").click()
        if operation == "delete_version":  # It is the live one.
            block.locator("[data-param-name=force] select").select_option("true")
        block.get_by_role("button", name="Execute").click()
        expect(block.locator(".live-responses-table tbody .response-col_status")).to_have_text(str(status))
        block.locator(".opblock-summary-control").click()


def test_the_page_allows_nothing_inline_and_is_never_stale(http):
    policy = http.get("/").headers["content-security-policy"]
    assert "default-src 'self'" in policy
    assert "unsafe" not in policy
    assert http.get("/static/js/main.js").headers["cache-control"] == "no-cache"
