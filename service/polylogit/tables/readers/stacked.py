"""Headers of several rows, such as pandas writes for a column named ("dc", "vdd")."""

from collections.abc import Sequence
from itertools import product, zip_longest

from polylogit.tables.table import canonical

Row = Sequence[str]

# Such a header is looked for only this far down.
FIRST_ROWS = 6


def stacked_header(rows: Sequence[Row], expected: Sequence[str]) -> tuple[int, int, list[str]] | None:
    """The first and last of some rows that together name the expected columns, and the names."""
    wanted, rows = set(map(canonical, expected)), rows[:FIRST_ROWS]
    if not any(" " in name for name in wanted):
        return None
    best, most = None, max(len(wanted.intersection(map(canonical, row))) for row in rows)
    for depth, last, merged in product((2, 3, 4), range(len(rows)), (False, True)):
        if most < len(wanted) and depth <= last + 1:
            headers = _joined(rows[last + 1 - depth : last + 1], merged)
            found = len(wanted.intersection(map(canonical, headers)))
            if found > most:
                best, most = (last + 1 - depth, last, headers), found
    return best if most >= len(wanted) - 1 else None  # The label may be absent.


def headers_at(rows: Sequence[Row], place: int, may_stack: bool) -> list[str]:
    """A header's cells. The row above names a blank one, and tells apart those that repeat."""
    row = rows[place]
    above = rows[place - 1] if place and sum(map(bool, rows[place - 1])) > 2 else []
    if may_stack and _repeats(row) and not _repeats(joined := _joined([above, row], merged=True)):
        return joined
    headers = [cell or upper for cell, upper in zip_longest(row, above[: len(row)], fillvalue="")]
    return [headers[0].removeprefix("# "), *headers[1:]]


def names_the_index(row: Row, upper: Row, lower: Row) -> bool:
    """Whether this is the row in which pandas names the index, below a header of several rows."""
    stacked = len(upper) == len(lower) > 1 and upper[1] != "" and upper[0] == lower[0] == ""
    return stacked and not any(row[1:]) and "".join(row).replace("_", "").isalpha()


def _repeats(headers: Row) -> bool:
    return len(set(filter(None, headers))) < sum(map(bool, headers))


def _joined(levels: Sequence[Row], merged: bool) -> list[str]:
    """Names such as "dc vdd". If cells are `merged`, an upper name also spans the blanks after it."""
    names, left = [], [""] * len(levels)
    for *upper, name in zip_longest(*levels, fillvalue=""):
        if merged:
            upper = left = [cell or before for cell, before in zip(upper, left, strict=False)]
        names.append(" ".join([*upper, name]).strip())
    return names
