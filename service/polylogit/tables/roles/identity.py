"""Which part a row tests: its identifier, lot, wafer, site and die."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from polylogit.schemas.card import Description
from polylogit.tables.roles import names
from polylogit.tables.roles.patterns import FEWEST_FOR_A_SHAPE, is_peaked
from polylogit.tables.table import Column, Table, canonical, narrow, tidy

# The column for each of "id", "lot", "wafer", "site", "x" and "y" that a table has.
Tags = Mapping[str, str]
Texts = list[str | None]

# Where a name fits several, the first holds; where several columns have one tag, the earlier test wins.
_BY_NAME = (
    ("wafer", names.of_wafer),
    ("lot", names.of_lot),
    ("site", names.of_site),
    ("x", names.of_die_x),
    ("y", names.of_die_y),
    ("id", names.of_serial),
    ("id", names.of_part),
    ("x", names.may_be_die_x),
    ("y", names.may_be_die_y),
)
_TAGS = {tag for tag, _ in _BY_NAME}
_GLANCE = 2000


@dataclass(frozen=True)
class Identity:
    """Each row's tags as they were written: None at a gap, and None for all if there is no such column."""

    table: Table
    tags: Tags

    def texts(self, tag: str) -> Texts | None:
        return texts_of(self.table.column(self.tags[tag])) if tag in self.tags else None

    def parts(self) -> Texts:
        """A key for each row's part: its lot, wafer and die, or else its lot, wafer and identifier."""
        gaps: Texts = [None] * self.table.rows
        lots, wafers, ids = (self.texts(tag) or gaps for tag in ("lot", "wafer", "id"))
        xs, ys = (self.table.column(self.tags[tag]).numbers if tag in self.tags else None for tag in "xy")
        if xs is not None and ys is not None:
            dies = zip(xs.tolist(), ys.tolist(), np.isfinite(xs + ys).tolist(), ids, strict=True)
            ids = [f"{tidy(x)}\t{tidy(y)}" if placed else id for x, y, placed, id in dies]
        rows = zip(lots, wafers, ids, strict=True)
        return [None if id is None else f"{lot or ''}\t{wafer or ''}\t{id}" for lot, wafer, id in rows]


def identity_of(table: Table, model: Description | None = None, id: str | None = None) -> Identity:
    """By the option `id`, else as the file declares, else as the model knows them, else by their names."""
    if model:
        tags = tags_of(table.names, model)
    else:
        fitting = [name for name in table.names if _rank(name) is not None]
        tags = _by_name([name for name in fitting if _holds_codes(table, name)])
        if tags.keys() >= {"x", "y"} and not names.of_die_x(tags["x"]) and not _are_dies(table, tags):
            del tags["x"]
    tags |= {duty: name for duty, name in table.declared.duties.items() if duty in _TAGS}
    if id is not None:
        tags["id"] = table.names[table.place(id)]
    return Identity(table, _paired(tags))


def tags_of(columns: Sequence[str], model: Description) -> dict[str, str]:
    """From the names alone. Of the model's features, only a category may be a tag, and only the site."""
    counts = Counter(map(canonical, columns))
    spelling = {canonical(name): name for name in columns if counts[canonical(name)] == 1}
    known = {tag: canonical(name) for tag, name in remembered_tags(model).items()}
    used = [name for name in model.features if not (name in model.categories and names.of_site(name))]
    taken = {*map(canonical, [*used, model.label or ""]), *known.values()}
    free = [name for key, name in spelling.items() if key not in taken]
    tags = _by_name([name for name in free if not (names.may_be_die_x(name) or names.may_be_die_y(name))])
    return _paired(tags | {tag: spelling[key] for tag, key in known.items() if key in spelling})


def remembered_tags(model: Description) -> dict[str, str]:
    return (model.roles.tags if model.roles else {}) | ({"id": model.id_column} if model.id_column else {})


@lru_cache(4096)
def _rank(name: str) -> int | None:
    return next((rank for rank, (_, fits) in enumerate(_BY_NAME) if fits(name)), None)


def _by_name(columns: Sequence[str]) -> dict[str, str]:
    ranked = [(rank, place) for place, rank in enumerate(map(_rank, columns)) if rank is not None]
    return {_BY_NAME[rank][0]: columns[place] for rank, place in sorted(ranked, reverse=True)}


def _paired(tags: dict[str, str]) -> dict[str, str]:
    """One coordinate alone places no die."""
    if tags.keys() >= {"x", "y"}:
        return tags
    return {tag: name for tag, name in tags.items() if tag not in ("x", "y")}


def _holds_codes(table: Table, name: str) -> bool:
    """Id is also a drain current. A lot may be called 1412.02, but a score is seldom called a lot."""
    if name in table.declared.tests or list(map(canonical, table.names)).count(canonical(name)) > 1:
        return False
    if names.of_lot(name) or names.of_wafer(name):
        return True
    column = table.column(name)
    numbers = column.numbers[np.isfinite(column.numbers)]
    return column.unit is None and np.array_equal(numbers, np.rint(numbers))


def _are_dies(table: Table, tags: Tags) -> bool:
    """Whether whole numbers that are merely called x and y are places on a wafer."""
    xs, ys = (table.column(tags[tag]).numbers[:_GLANCE] for tag in "xy")
    if "z" in table or (is_peaked(xs[np.isfinite(xs)]) and is_peaked(ys[np.isfinite(ys)])):
        return False
    if tags.keys() & {"wafer", "site"} or table.declared.limits or any(map(names.of_bin_code, table.names)):
        return True
    # A prober steps along rows. So does a grid of two scores, but that has no other column beside its label.
    steps = np.minimum(np.abs(np.diff(xs)), np.abs(np.diff(ys)))
    return len(xs) >= FEWEST_FOR_A_SHAPE and len(table.names) > 3 and bool(np.mean(steps == 0) > 0.7)


def texts_of(column: Column) -> Texts:
    """The cells as they were written, so that 007 is not 7."""
    gaps = np.isnan(column.numbers).tolist()
    cells = column.cells.to_list() if hasattr(column.cells, "to_list") else column.cells
    written = [None] * len(gaps) if cells is None else cells

    def text(row: int, cell: object) -> str:
        return narrow(str(cell if type(cell) in (str, int) else column.value(row))).strip()

    return [None if gaps[row] else text(row, cell) for row, cell in enumerate(written)]
