"""Remake the README's pictures from the generated demo data: `make images`."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.running import Server
from tests.web.browser import CHROMIUM, NO_CHROMIUM, system_browser

IMAGES = Path(__file__).parents[1] / "docs" / "images"


def main() -> None:
    if CHROMIUM is None:
        sys.exit(NO_CHROMIUM)
    with (
        TemporaryDirectory() as folder,
        Server(Path(folder) / "models", "--demo") as server,
        system_browser() as browser,
    ):
        plot = server.http.get("/models/demo/plot?format=png").raise_for_status()
        (IMAGES / "boundary.png").write_bytes(plot.content)
        page = browser.new_page(viewport={"width": 1280, "height": 800}, device_scale_factor=1.5)
        for name, tab, last in [("page", "", ".pair"), ("line", "/line", ".panel:has(.charts)")]:
            page.goto(f"{server.url}/#/models/demo{tab}")
            page.locator(".charts" if tab else ".plot img").wait_for()
            page.evaluate("Promise.all([...document.images].map((image) => image.decode()))")
            box = page.locator(last).first.bounding_box()
            shown = {"x": 0, "y": 0, "width": 1280, "height": box["y"] + box["height"] + 15}
            page.screenshot(path=IMAGES / f"{name}.png", clip=shown, full_page=True)


if __name__ == "__main__":
    main()
