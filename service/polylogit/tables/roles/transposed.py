"""Recognising a table that has a column for each part, and so a row of verdicts."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from polylogit.errors import InvalidInput
from polylogit.tables.roles import names
from polylogit.tables.roles.labels import WORDS, pair_among
from polylogit.tables.roles.profile import Profile, most
from polylogit.tables.table import Table, canonical
from polylogit.tables.tally import SAMPLE_ROWS

FEWEST_PARTS, MOST_PARTS = 4, 200


def refuse_if_transposed(table: Table, profiles: Sequence[Profile], label: str | None) -> None:
    """For a table in which no label was found."""
    parts = profiles[1:MOST_PARTS]
    if not table.mixed or len(parts) < FEWEST_PARTS or table.rows > SAMPLE_ROWS:
        return
    # Each part's column would hold scores, and among them its verdict.
    if not most(
        [len(part.numbers) and (part.sample.codes is not None or not part.is_whole) for part in parts]
    ):
        return
    headings, cells = profiles[0], np.array([part.column.numbers for part in parts])
    has_headings = not headings.is_numeric and headings.distinct_values == table.rows
    for row in np.flatnonzero(~(np.floor(cells) < cells).any(0)).tolist():  # the rows without a fraction
        values = Counter(value for part in parts if (value := part.column.value(row)) is not None)
        heading = canonical(str(headings.column.value(row))) if has_headings else ""
        named = names.of_verdict(heading) or names.of_bin(heading) or (label and heading == canonical(label))
        pair = pair_among(values) if len(values) > 1 else None
        if named or pair in WORDS or (pair and len(values) == 2 and row in (0, table.rows - 1)):
            raise InvalidInput(
                f"The table looks transposed: row {table.line(row):,} holds a verdict for each column. "
                "Save it with one row for each part and one column for each test."
            )
