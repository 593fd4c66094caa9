"""Filling the templates. Users' words are escaped, and plots are images, so neither can run."""

import base64
from collections.abc import Sequence
from datetime import UTC, datetime
from importlib.metadata import version

import jinja2

from polylogit import summary
from polylogit.model.loaded import LoadedModel
from polylogit.model.plot.curves import draw_curves
from polylogit.model.plot.drawing import draw
from polylogit.schemas.card import ModelCard
from polylogit.schemas.history import Event

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__, "."),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
)


def card_html(model: LoadedModel, card: ModelCard) -> str:
    return _TEMPLATES.get_template("card.html").render(
        summary=summary, card=card, plot=_address(draw(model, None, None, "svg"))
    )


def report_html(
    model: LoadedModel, card: ModelCard, live: str | None = None, events: Sequence[Event] = ()
) -> bytes:
    """One file that loads nothing. `live` and `events` come from the store, if the model is in one."""
    page = _TEMPLATES.get_template("report.html").render(
        summary=summary,
        card=card,
        envelope=model.stored.envelope,
        live=live,
        events=events,
        plot=_address(draw(model, None, None, "svg")),
        curves=_address(draw_curves(model)),
        written=datetime.now(UTC),
        release=version("polylogit"),
    )
    return page.encode()


def _address(svg: bytes) -> str:
    return f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"
