"""Remake the README's pictures from the generated demo data: `make images`."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.running import Server
from tests.web.browser import CHROMIUM, NO_CHROMIUM, chromium

IMAGES = Path(__file__).parents[1] / "docs" / "images"


def main() -> None:
    if CHROMIUM is None:
        sys.exit(NO_CHROMIUM)
    with (
        TemporaryDirectory() as folder,
        Server(Path(folder) / "models", "--demo") as server,
        chromium() as browser,
    ):
        plot = server.http.get("/models/demo/plot?format=png").raise_for_status()
        (IMAGES / "boundary.png").write_bytes(plot.content)
        page = browser.new_page(viewport={"width": 1280, "height": 800}, device_scale_factor=1.5)
        page.goto(server.url)
        page.locator(".plot img").evaluate("image => image.decode()")
        charts = page.locator(".pair").first.bounding_box()
        page.set_viewport_size({"width": 1280, "height": round(charts["y"] + charts["height"]) + 15})
        page.screenshot(path=IMAGES / "page.png")


if __name__ == "__main__":
    main()
