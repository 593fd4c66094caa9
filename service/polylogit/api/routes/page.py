"""The web page and the API reference. Neither loads anything from the internet."""

import mimetypes
from importlib.resources import files

from fastapi import FastAPI
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import HTMLResponse, Response
from fastapi.staticfiles import StaticFiles
from starlette.types import Scope

WEB = files("polylogit") / "web"
_STRICT = "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; object-src 'none'"
PAGE_POLICY = f"{_STRICT}; img-src 'self' blob:"
# Swagger UI starts from an inline script, and styles its elements inline.
DOCS_POLICY = (
    f"{_STRICT}; img-src 'self' data:; script-src 'self' 'unsafe-inline'; style-src 'self' 'unsafe-inline'"
)


class PageFiles(StaticFiles):
    """A browser checks these on each visit, so that after an upgrade it never mixes old modules with new."""

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers["Cache-Control"] = "no-cache"
        return response


def mount(app: FastAPI) -> None:
    # Windows may call these plain text, which a browser refuses to run as a module.
    mimetypes.add_type("text/javascript", ".js")
    app.mount("/static", PageFiles(directory=str(WEB)))
    app.mount("/docs-static", StaticFiles(packages=[("fastapi_offline", "static")]))

    @app.get("/", include_in_schema=False)
    async def page() -> HTMLResponse:
        return HTMLResponse(
            (WEB / "index.html").read_bytes(), headers={"Content-Security-Policy": PAGE_POLICY}
        )

    @app.get("/docs", include_in_schema=False)
    async def reference() -> HTMLResponse:
        response = get_swagger_ui_html(
            openapi_url="openapi.json",
            title="polylogit API",
            swagger_js_url="docs-static/swagger-ui-bundle.js",
            swagger_css_url="docs-static/swagger-ui.css",
            swagger_favicon_url="docs-static/favicon.png",
            swagger_ui_parameters={"validatorUrl": None},
        )
        response.headers["Content-Security-Policy"] = DOCS_POLICY
        return response
