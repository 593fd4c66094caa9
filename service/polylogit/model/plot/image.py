"""From a figure to the bytes of an image, with the user's words as they were typed."""

import io
import textwrap
import threading
import warnings
from collections.abc import Callable
from typing import Any

from matplotlib import style
from matplotlib.figure import Figure

from polylogit.errors import InvalidInput

INK, MUTED, RULE = "#1c2430", "#566170", "#b9c0ca"
STYLE: dict[Any, Any] = {
    "font.size": 10,
    "text.color": INK,
    "text.parse_math": False,  # a column may be named $V_{dd}$
    "axes.labelcolor": INK,
    "axes.edgecolor": RULE,
    "xtick.color": RULE,
    "ytick.color": RULE,
    "xtick.labelcolor": MUTED,
    "ytick.labelcolor": MUTED,
    "axes.formatter.useoffset": False,
    "hatch.linewidth": 0.7,
    "legend.fontsize": 9,
    "legend.handlelength": 1.6,
    "legend.handletextpad": 0.5,
    "svg.fonttype": "none",  # text stays text: small, searchable, and set in the viewer's fonts
    "svg.hashsalt": "polylogit",  # the same model gives the same bytes
}
FORMATS = ("svg", "png", "pdf", "eps", "jpg", "jpeg", "tif", "tiff", "webp")
DPI = 200
# matplotlib takes some settings only from its globals, so they are swapped in for one drawing at a time.
_DRAWING = threading.Lock()


def render(paint: Callable[[Figure], None], format: str) -> bytes:
    if format not in FORMATS:
        raise InvalidInput(f'A plot cannot be written as "{format[:20]}"; use {", ".join(FORMATS)}.')
    image = io.BytesIO()
    with _DRAWING, style.context(["default", STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure = Figure((5.8, 5.3), layout="constrained")
        paint(figure)
        metadata = {"Date": None} if format == "svg" else None
        figure.savefig(image, format=format, dpi=DPI, metadata=metadata)
    return image.getvalue()


def legible(text: str, most: int = 50) -> str:
    """One line that fits, without the control characters that XML forbids."""
    line = "".join(character if character.isprintable() else " " for character in text)
    return line if len(line) <= most else f"{line[: most - 1]}…"


def paragraph(sentences: list[str]) -> str:
    return textwrap.fill(" ".join(sentences), 84)
