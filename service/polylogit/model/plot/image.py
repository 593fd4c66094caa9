"""From a figure to the bytes of an image, with the user's words as they were typed."""

import io
import re
import textwrap
import threading
import warnings
from collections.abc import Callable
from typing import Any

from matplotlib import font_manager, style
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import FuncFormatter

from polylogit.errors import InvalidInput

INK, MUTED, RULE = "#1c2430", "#566170", "#b9c0ca"
FONT = "DejaVu Sans"  # comes with matplotlib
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

_MARKERS = re.compile(r'<use [^>]*?( style="[^"]*")/>(?:\s*<use [^>]*?\1/>)+')
_PLACES = re.compile(r'<use [^>]*>|<path d="[^"]*"')


def render(paint: Callable[[Figure], None], format: str) -> bytes:
    if format not in FORMATS:
        raise InvalidInput(f'A plot cannot be written as "{format[:20]}"; use {", ".join(FORMATS)}.')
    image = io.BytesIO()
    with _DRAWING, style.context(["default", STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure = Figure((5.8, 5.3), layout="constrained")
        paint(figure)
        if format == "png":
            _find_glyphs(figure)
        metadata = {"Date": None} if format == "svg" else None
        figure.savefig(image, format=format, dpi=DPI, metadata=metadata)
    return _compact(image.getvalue().decode()).encode() if format == "svg" else image.getvalue()


def legible(text: str, most: int = 50) -> str:
    """One line that fits, without the control characters that XML forbids."""
    line = "".join(character if character.isprintable() else " " for character in text)
    return line if len(line) <= most else f"{line[: most - 1]}…"


def paragraph(sentences: list[str]) -> str:
    return textwrap.fill(" ".join(sentences), 84)


def _find_glyphs(figure: Figure) -> None:
    """Fall back on installed fonts, and write the code of a character that none of them has."""
    texts = figure.findobj(Text)
    lacking = {ord(character) for text in texts for character in text.get_text()} - {ord("\n")}
    files = {font.name: font.fname for font in font_manager.fontManager.ttflist if font.weight == 400}
    families = []
    for family in [FONT, *sorted(name for name in files if not name.startswith("Last Resort"))]:
        if not lacking:
            break
        font = font_manager.get_font(files[family])
        if found := set(filter(font.get_char_index, lacking)):
            families.append(family)
            lacking -= found
    codes = {code: f"[U+{code:04X}]" for code in lacking}
    for text in texts:
        text.set(fontfamily=families, text=text.get_text().translate(codes))
    for ruler in figure.findobj(Axis):
        if isinstance(ruler.get_major_formatter(), FuncFormatter):  # it would write a category's levels anew
            ruler.set_ticklabels([label.get_text().translate(codes) for label in ruler.get_ticklabels()])


def _compact(svg: str) -> str:
    """matplotlib repeats a style on every marker, and gives places to a millionth of a point."""
    svg = _MARKERS.sub(lambda run: f"<g{run[1]}>{run[0].replace(run[1], '')}</g>", svg)
    return _PLACES.sub(lambda tag: re.sub(r"(\.\d\d)\d+", r"\1", tag[0]), svg)
