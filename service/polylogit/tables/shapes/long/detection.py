"""Telling a long table from a wide one, and finding its part, its test and its value."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from polylogit.errors import Choice, InvalidInput, Question
from polylogit.tables.notation import looks_numeric
from polylogit.tables.roles import names
from polylogit.tables.shapes.flags import is_verdict
from polylogit.tables.shapes.long.cells import Cells
from polylogit.tables.shapes.long.names import (
    OF_NO_SCORES,
    OF_PARTS,
    OF_PLACES,
    of_high,
    of_low,
    of_test,
    of_test_number,
    of_unit,
    of_value,
)
from polylogit.tables.table import Column, canonical, listing

MOST_COLUMNS = 60
# With fewer rows for each part, the repeats are retests.
FEWEST_TESTS = 1.3
# Tests whose medians are this many times their spread apart measure different things.
FAR_APART = 10


class Long(NamedTuple):
    """The places of the columns that name the part, of the one that names the test, and of the results."""

    part: list[int]
    test: int
    value: int


def long_format_of(cells: Cells, shape: str | None, expected: Sequence[str]) -> Long | None:
    """None for a wide table. A doubt is a question, unless `shape` or a model's names settle it."""
    table = cells.table
    has_scores = bool(expected) and all(name in table for name in expected[:-1] or expected)
    if shape == "wide" or (
        shape is None and (has_scores or table.declared.tests or len(table.names) > MOST_COLUMNS)
    ):
        return None
    scores = _scores(cells) if table.named and table.rows and _may_name_tests(cells) else []
    for test in _tests(cells, scores[0]) if scores else []:
        known = not set(map(canonical, expected)).isdisjoint(
            map(canonical, cells[test].unique().drop_nulls().cast(pl.String))
        )
        found = Long(_part(cells, test, scores), test, scores[0])
        if known or (
            _has_several_tests(cells, found) and (shape == "long" or _is_meant(cells, found, scores[1:]))
        ):
            return found
    has_limits = cells.named(of_test) and cells.named(of_value) and cells.named(of_low, of_high)
    if (
        scores
        and has_limits
        and shape is None
        and not any(
            map(cells.variety, set(cells.named(*OF_PARTS)) - set(cells.named(of_unit, of_test_number)))
        )
    ):
        text = (
            "Each row is a measurement, but no column says of which part. Add one named part, "
            "or judge each row alone with shape=wide."
        )
        raise InvalidInput.asking(Question("shape", text, (Choice("wide"),)))
    if shape == "long":
        raise InvalidInput(
            f"No columns for the part, the test and the value were found among {listing(table.names, 20)}; "
            'name them "part", "test" and "value".'
        )
    return None


def _may_name_tests(cells: Cells) -> bool:
    """A quick look at names and first cells, which most wide tables fail."""
    table = cells.table
    if cells.named(of_test, of_test_number):
        return True
    others = cells.named(names.of_verdict, names.of_identifier) if table.matrix is None else cells.places
    return any(not looks_numeric(str(cells[place][0])) for place in cells.places if place not in others)


def _scores(cells: Cells) -> list[int]:
    """The columns that may hold results, the likeliest first; none if two look alike, as scores do."""
    others = cells.named(*OF_NO_SCORES, *OF_PARTS, *OF_PLACES)
    found = [place for place in cells.places if place not in others and cells.is_numeric(place)]
    found.sort(key=cells.variety, reverse=True)
    # A column of 0 and 1 that is called "result" is a verdict.
    named = [
        place
        for place in cells.named(of_value)
        if place in found and (cells.variety(place) > 2 or place == found[0])
    ]
    scores = [place for place in found if cells.variety(place) > 2]
    if named:
        return list(dict.fromkeys([max(named, key=cells.variety), *scores]))
    return [] if len(scores) > 1 and cells.variety(scores[1]) > cells.variety(scores[0]) / 2 else scores


def _tests(cells: Cells, value: int) -> list[int]:
    """The columns that may name the test, the likeliest first."""
    others = cells.named(*OF_PARTS, *OF_PLACES, *OF_NO_SCORES, names.of_equipment, names.of_verdict, of_unit)
    worded = [
        place
        for place in cells.places
        if place not in others
        and not cells.is_numeric(place)
        and not is_verdict(cells.profiles[place].sample)
    ]
    repeated = [
        place
        for place in worded
        if 1 < cells.variety(place) < len(cells.profiles[place].sample.numbers) * 0.9
        or cells.table.rows < 100
    ]
    repeated.sort(key=cells.variety)
    named = sorted(cells.named(of_test), key=lambda place: place not in worded)
    return [
        place for place in dict.fromkeys([*named, *cells.named(of_test_number), *repeated]) if place != value
    ]


def _part(cells: Cells, test: int, scores: Sequence[int]) -> list[int]:
    """The columns whose names say so, with the likeliest of the others if none of those is an identifier."""
    tests, rows = cells.groups(test), cells.table.rows

    def may_be(place: int) -> bool:
        if of_unit(cells.table.names[place]) and cells.holds_units(place):  # A "unit" may also be a part.
            return False
        return place != scores[0] and not cells.follows(place, tests) and cells.count(place) < rows

    named = list(filter(may_be, cells.named(*OF_PARTS, *OF_PLACES)))
    if not set(named).isdisjoint(cells.named(*OF_PARTS)):
        return named
    others = [*named, *cells.named(*OF_NO_SCORES, names.of_equipment)]
    coded = [
        place
        for place in cells.places
        if place not in others
        and not is_verdict(cells.profiles[place].sample)
        and not _has_fractions(cells.profiles[place].sample)
    ]
    return named + sorted(filter(may_be, coded), key=cells.count)[-1:]


def _has_fractions(column: Column) -> bool:
    return bool(np.any(column.numbers[np.isfinite(column.numbers)] % 1))


def _has_several_tests(cells: Cells, found: Long) -> bool:
    """Whether parts have several tests, mostly once each; though identifiers may start again."""
    numbers = cells.named(of_test_number)
    pairs, table = cells.count(*found.part, *dict.fromkeys([found.test, *numbers])), cells.table
    by_name = of_test(table.names[found.test]) and of_value(table.names[found.value])
    once = pairs >= 0.8 * table.rows or (by_name and not set(found.part).isdisjoint(cells.named(*OF_PARTS)))
    return bool(found.part) and once and pairs >= FEWEST_TESTS * cells.count(*found.part)


def _is_meant(cells: Cells, found: Long, scores: Sequence[int]) -> bool:
    """A part that is tested hot and cold has several rows too, so there must be two signs of a long table."""
    parts, tests = cells.groups(*found.part), cells.groups(found.test)
    test, value = cells.table.names[found.test], cells.table.names[found.value]
    signs = (of_test(test) or of_test_number(test)) + of_value(value)
    # A second score in each row makes a wide table, or at least a doubt.
    if any(not (cells.follows(place, parts) or cells.follows(place, tests)) for place in scores):
        if signs < 2:
            return False
        signs = 0
    signs += 2 * any(cells.gives_units(place, tests) for place in cells.places if place != found.test)
    signs += bool(cells.named(of_low, of_high))
    if signs >= 2 or (signs == 1 and _are_far_apart(cells, found)):
        return True
    text = (
        f'Each part has a row for each "{test}". Say whether those are tests with results in "{value}", '
        "with shape=long, or whether each row is a part to be judged alone, with shape=wide."
    )
    raise InvalidInput.asking(Question("shape", text, (Choice("long"), Choice("wide"))))


def _are_far_apart(cells: Cells, found: Long) -> bool:
    frame = pl.DataFrame(
        {"test": cells.groups(found.test).of_row, "value": cells.table.column_at(found.value).numbers}
    )
    value = pl.col("value").filter(pl.col("value").is_finite())
    each = frame.group_by("test").agg(median=value.median(), iqr=value.quantile(0.75) - value.quantile(0.25))
    apart = pl.col("median").max() - pl.col("median").min()
    return bool(each.select(apart > FAR_APART * pl.col("iqr").min()).item())
