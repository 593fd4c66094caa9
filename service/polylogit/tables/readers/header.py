"""Finding the header among a file's first rows, below any titles."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile

from polylogit.errors import Choice, InvalidInput, Question
from polylogit.tables.notation import MISSING, looks_numeric
from polylogit.tables.readers.margins.captions import is_known, is_name, is_running_text, is_unit, is_word
from polylogit.tables.readers.margins.rows import (
    MARGIN_ROWS,
    Parts,
    Row,
    caption_of,
    cell_at,
    places_of,
    reach_of,
    with_lower_names,
)
from polylogit.tables.readers.stacked import headers_at, names_the_index, stacked_header
from polylogit.tables.series import column_names
from polylogit.tables.table import canonical, listing, positional_names
from polylogit.tables.units import without_unit

HEAD_ROWS = 200


@dataclass(frozen=True, slots=True)
class Heading:
    """What stands above the parts, which begin at `start`. Numbers are places among the first rows."""

    names: list[str]
    header: int | None
    start: int
    titles: list[int]
    margin: dict[int, Row]  # the rows of limits, units and conditions


def heading_of(rows: Sequence[Row], header: bool | None, expected: Sequence[str]) -> Heading:
    """Where the names and the parts are, in rows of stripped cells."""
    head = _Head(rows)
    if header is False:
        return head.without_header(expected)
    if stacked := stacked_header(rows, expected):
        return head.with_header(*stacked, expected)
    place = head.naming(expected)
    place = head.likely_header(certain=bool(header)) if place is None else place
    if place is None:
        return head.without_header(expected)
    return head.with_header(place, place, headers_at(rows, place, may_stack=not expected), expected)


def _without_units(rows: Sequence[Row]) -> Sequence[Row]:
    """In a column that ends in cells such as 40mA, those are numbers. Above bare numbers, 5V is a name."""
    columns = {at for row in rows[1:][-10:] for at, cell in enumerate(row) if without_unit(cell) != cell}
    if not columns:
        return rows
    return [[without_unit(cell) if at in columns else cell for at, cell in enumerate(row)] for row in rows]


class _Head:
    """The first rows of a file. The later ones among them show what a part looks like."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.written, self.rows = rows, _without_units(rows)
        rows = self.rows
        self.filled = [at for at, row in enumerate(rows) if any(row)]
        if not self.filled:
            raise InvalidInput("The file is empty; export it again, with one row for each part.")
        later = [rows[at] for at in self.filled[len(self.filled) // 2 :]][-30:]
        self.parts = Parts([self.written[at] for at in self.filled])
        later = [row for row in later if any(map(looks_numeric, row))] or later
        self.length = max(Counter(map(len, later)).items(), key=lambda item: item[::-1])[0]
        self.reach = sorted(map(reach_of, later))[len(later) // 2]
        self.cells = sorted(sum(map(bool, row)) for row in later)[len(later) // 2]
        self.numeric = [
            at
            for at in range(self.length)
            if sum(1 if looks_numeric(cell := cell_at(row, at)) else -is_word(cell) for row in later) > 0
        ]

    def _scores(self, at: int) -> list[str]:
        return [cell_at(self.rows[at], column) for column in self.numeric]

    def _is_wide(self, at: int) -> bool:
        row = self.rows[at]
        cells = list(filter(None, row))
        ends_in_names = (
            len(cells) > 1 and reach_of(row) == self.reach and all(row[self.reach - len(cells) : self.reach])
        )
        is_wide = len(cells) > self.cells / 2 or (ends_in_names and all(map(is_word, cells)))
        return is_wide and not self._is_preamble(at)

    def _is_preamble(self, at: int) -> bool:
        row = self.rows[at]
        return is_running_text(row, is_narrow=reach_of(row) < self.reach and len(row) != self.length)

    def _is_part(self, at: int) -> bool:
        scores = self._scores(at)
        numbers = sum(bool(looks_numeric(cell)) for cell in scores)
        return reach_of(self.rows[at]) >= self.reach and numbers > sum(map(is_word, scores))

    def _new_words(self, at: int) -> set[str]:
        """A row's words that the rows below do not repeat, as they would a label or a category."""
        below = self.rows[at + 1 :]
        return {
            cell
            for column, cell in enumerate(self.rows[at])
            if is_word(cell) and all(cell_at(row, column) != cell or row == self.rows[at] for row in below)
        }

    def _starts_a_table(self, at: int) -> bool:
        return at > 0 and not any(self.rows[at - 1]) and len(self._new_words(at)) >= max(2, self.reach)

    def _is_units(self, at: int) -> bool:
        cells = [cell for cell in self.rows[at] if cell.lower() not in MISSING]
        units = [cell for cell in cells if is_unit(cell)]
        scores = self._scores(at)
        return (
            len(units) >= len(cells) / 2 and any(map(is_unit, scores)) and not any(map(looks_numeric, scores))
        )

    def _is_dashes(self, at: int, expected: Sequence[str]) -> bool:
        """Units of scores that have none; but where there are only scores, a part without any."""
        return self.length > len(expected) and all(not cell.strip("-") for cell in self.rows[at])

    def naming(self, expected: Sequence[str]) -> int | None:
        """The row that names most of the expected columns."""
        wanted = set(map(canonical, expected))
        if not wanted:
            return None
        found = {
            at: wanted.intersection(map(canonical, column_names(self.written[at]))) for at in self.filled
        }
        if all(map(looks_numeric, wanted)) or not any(map(is_word, set().union(*found.values()))):
            found = {at: found[at] for at in filter(self._is_wide, self.filled)}
            found = dict(list(found.items())[:1])  # further down, such numbers are scores
        best = max(found, key=lambda at: (len(found[at]), self._is_wide(at)), default=None)
        return best if best is not None and len(found[best]) >= max(1, len(wanted) - 1) else None

    def likely_header(self, certain: bool) -> int | None:
        wide = [at for at in self.filled if self._is_wide(at)]
        if not wide:
            return self.filled[0]
        if not self.numeric:
            return wide[0]
        # Export details such as "Lot,123" can look like parts, but end at an empty row and a row of names.
        top = next(filter(self._starts_a_table, wide[:50]), 0)
        parts = (at for at in self.filled if at >= top and self._is_part(at))
        first = next((at for at in parts if not self.parts.stands_out(self.written[at])), len(self.rows))
        worded = [
            at for at in wide if at < first and sum(map(is_word, self._scores(at))) > len(self.numeric) / 2
        ]
        if worded:
            return self._best_names(worded)
        at = next((at for at in wide if reach_of(self.rows[at]) >= self.reach), wide[0])
        return at if certain or self._has_blanks_for_names(at) or self._has_numbers_for_names(at) else None

    def _best_names(self, worded: Sequence[int]) -> int:
        """Group names above the header repeat or leave gaps, and so do the units below it."""
        names = {
            at: min(sum(map(is_name, self._new_words(at))), self.length) - self._is_units(at) / 2
            for at in worded
        }
        best = max(reversed(worded), key=names.__getitem__)
        # Some testers name the tests above their limits, and only the first columns beside the units.
        ends_in_units = all(not cell or is_unit(cell) for cell in self._scores(best)[-2:])
        above = [at for at in worded if at < best - 1 and any(map(looks_numeric, self._scores(best - 1)))]
        return max(above, key=names.__getitem__) if above and ends_in_units else best

    def _has_blanks_for_names(self, at: int) -> bool:
        """Whether a row is a header that leaves some scores unnamed, as pandas does its index."""
        return any(self._scores(at)) and set(self.rows[at]) - {""} == self._new_words(at)

    def _has_numbers_for_names(self, at: int) -> bool:
        """Whether a row that is largely numbers is a header, as when tests are numbered."""
        row = self.rows[at]
        numbers = [cell for cell in row if looks_numeric(cell)]
        words = {word for word in self._new_words(at) if not any(map(str.isdigit, word))}
        if len(numbers) > 1 and all(cell.isdecimal() and len(cell) < 10 for cell in numbers):
            steps = {int(after) - int(before) for before, after in pairwise(numbers)}
            below = [
                cell_at(other, row.index(cell))
                for other in self.rows[at + 1 : at + 9]
                for cell in numbers[:9]
            ]
            fractions = sum(not cell.isdecimal() for cell in below if looks_numeric(cell)) > len(below) / 2
            counting = steps == {1} and numbers[0] == "0" and len(numbers) > 2
            if min(steps) > 0 and fractions and (words or counting):
                return True
        if any(map(is_word, self._scores(at))) or (len(words) > 1 and len(self.filled) > 10):
            text = (
                f"The first row ({listing(row)}) could be a header or a part. "
                "Say whether it names the columns, with header=true or header=false."
            )
            raise InvalidInput.asking(Question("header", text, (Choice(True), Choice(False))))
        return False

    def _is_title(self, at: int) -> bool:
        row = self.rows[at]
        is_serial = len(row) == self.length and 0 not in self.numeric and " " not in row[0]
        return self._is_preamble(at) or (is_word(row[0]) and reach_of(row) < self.reach and not is_serial)

    def without_header(self, expected: Sequence[str]) -> Heading:
        titles = list(takewhile(self._is_title, self.filled))
        titles = [] if titles == self.filled else titles
        start = titles[-1] + 1 if titles else 0
        width = max(
            (reach_of(row) for row in self.rows[start:] if len(row) <= self.length), default=self.length
        )
        # A last cell that is always empty is a closing delimiter, unless the model has a score for it.
        names = positional_names(self.length if self.length == len(expected) else width)
        return Heading(names, None, start, titles, {})

    def with_header(self, top: int, last: int, headers: list[str], expected: Sequence[str]) -> Heading:
        rows, below = self.rows, [at for at in self.filled if at > last]
        if last and last + 1 < len(rows) and names_the_index(rows[last + 1], rows[last - 1], rows[last]):
            headers[0], below = rows[last + 1][0], below[1:]
        headers = headers[: min(len(rows[last]), max(map(reach_of, rows[last:])))]
        start = last + 1 + (last + 1 in self.filled and last + 1 not in below)
        parts = Parts([self.written[at] for at in below], places_of(column_names(headers), expected))
        units = [at for at in below[:1] if self._is_units(at) or self._is_dashes(at, expected)]
        below = below[len(units) :]
        under = units + below[: parts.margin([self.written[at] for at in below])]
        above = [at for at in self.filled if at < top]
        over = list(takewhile(lambda at: self._spans_scores(at, len(headers)), reversed(above)))
        margin = {at: self.written[at] for at in sorted(over[:MARGIN_ROWS] + under)}
        if under:
            headers, margin[under[-1]] = with_lower_names(headers, margin[under[-1]])
        titles = [at for at in above if at not in margin]
        return Heading(column_names(headers), last, max([start - 1, *under]) + 1, titles, margin)

    def _spans_scores(self, at: int, width: int) -> bool:
        """Whether a row above the header is laid out in its columns, unlike a detail such as "Lot,123"."""
        row = self.rows[at]
        described = is_known(caption_of(row)[1]) or reach_of(row) > min(2, max(self.numeric, default=0))
        return (len(row) >= width or reach_of(row) > 2) and described and not self._is_preamble(at)
