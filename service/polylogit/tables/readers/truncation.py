"""A last line that was cut off while the tester wrote it, so that 32.30 would be read as 3."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from polylogit.core.arrays import Mask
from polylogit.tables.readers.grid import Grid
from polylogit.tables.table import canonical

# The cells above show how a column is written: no fewer than the first figure, and the second is enough.
FEWEST_CELLS, MOST_CELLS = 5, 2000

_starts_a_number = re.compile(r"[+\-−]?(?:[.,]?\d|$)").match


def marked_if_cut(
    grid: Grid, parts: Mask, at_delimiter: bool, names: Sequence[str], expected: Sequence[str]
) -> tuple[Grid, list[str]]:
    """For a file with no last line end: its last cell made unreadable if it is incomplete, and a warning."""
    row = grid.cells.row(-1)
    place = max(at for at, cell in enumerate(row) if cell) + at_delimiter
    if place >= len(names):
        return grid, []
    cell, column = (row[place] or "").strip(), grid.cells.to_series(place)
    above = [(other or "").strip() for other in column.gather(np.flatnonzero(parts)[-MOST_CELLS:-1])]
    is_wanted = cell or canonical(names[place]) in map(canonical, expected)
    if not (is_wanted and _starts_a_number(cell) and _is_incomplete(cell, above)):
        return grid, []
    cells = grid.cells.with_columns(column.clone().scatter(len(column) - 1, f"{cell}…"))
    return replace(grid, cells=cells), [
        f'Row {grid.lines[-1]} has no line end and "{names[place]}" seems cut short, so it is unreadable; '
        "if it is whole, end the line."
    ]


def _is_incomplete(cell: str, above: Sequence[str]) -> bool:
    """Whether a cell's pattern of digits is only the start of those above it, as 9 is of 99.99."""
    patterns = [re.sub(r"[+\-−]", "", re.sub(r"\d", "9", text)) for text in (cell, *above)]
    places = {len(decimals) for pattern in patterns[1:] for decimals in re.findall(r"[.,]9+", pattern)}
    if len(places) > 1:  # The writer drops trailing zeros, so fewer decimals are no sign.
        patterns = [re.sub(r"(?<=[.,])9+", "9", pattern) for pattern in patterns]
    last, *others = patterns
    return (
        len(others) >= FEWEST_CELLS and last not in others and any(other.startswith(last) for other in others)
    )
