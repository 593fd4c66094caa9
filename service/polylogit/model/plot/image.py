"""From a figure to the bytes of an image, with the user's words as they were typed."""

import io
import threading
import warnings
from collections.abc import Callable
from itertools import zip_longest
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
INCHES, DPI = (5.8, 5.3), 200
MOST_CHARACTERS = 50  # of a name
CONTEXT = 10  # characters shown before the place at which two long names differ
# matplotlib takes some settings only from its globals, so they are swapped in for one drawing at a time.
_DRAWING = threading.Lock()


def render(paint: Callable[[Figure], None], format: str, inches: tuple[float, float] = INCHES) -> bytes:
    if format not in FORMATS:
        raise InvalidInput(f'A plot cannot be written as "{format[:20]}"; use {", ".join(FORMATS)}.')
    image = io.BytesIO()
    with _DRAWING, style.context(["default", STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure = Figure(inches, layout="constrained")
        paint(figure)
        metadata = {"Date": None} if format == "svg" else None
        figure.savefig(image, format=format, dpi=DPI, metadata=metadata)
    return image.getvalue()


def legible(text: str, most: int = MOST_CHARACTERS) -> str:
    """One line that fits, without the control characters that XML forbids."""
    line = "".join(character if character.isprintable() else " " for character in text)
    return line if len(line) <= most else f"{line[: most - 1]}…"


def told_apart(names: list[str]) -> list[str]:
    """Legible names. Long ones that would be cut to the same text lose their shared start instead."""
    labels = [legible(name) for name in names]
    if len(set(labels)) == len(labels):
        return labels
    shared = next(at for at, column in enumerate(zip_longest(*names)) if len(set(column)) > 1)
    start = max(0, shared - CONTEXT)
    return [legible(f"{name[:CONTEXT]}…{name[start:]}") for name in names]
