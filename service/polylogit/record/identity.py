"""Which parts these are: each one's id, lot, wafer, site and die, always as text."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple

from polylogit.errors import InvalidInput
from polylogit.model.loaded import Batch, LoadedModel
from polylogit.record.messages import MAX_TEXT
from polylogit.tables.encode import level_key
from polylogit.tables.roles.identity import identity_of as columns_of
from polylogit.tables.roles.identity import tags_of
from polylogit.tables.table import Table, canonical, plural, tidy
from polylogit.tables.values import text_of

ROLES = ("id", "lot", "wafer", "site")
Texts = list[str | None]
# By role: a list with one value for each part, or one value for all.
Given = Mapping[str, Any]
_SMALL_NUMBERS = [str(number) for number in range(1024)]  # Sites and wafers need not be spelt each time.


class Identity(NamedTuple):
    """Each has one text for each part, or is None if no part has any. A die is "x,y"."""

    id: Texts | None = None
    lot: Texts | None = None
    wafer: Texts | None = None
    site: Texts | None = None
    die: Texts | None = None

    @property
    def identified(self) -> int:
        """How many of the parts have an id."""
        return len(self.id) - self.id.count(None) if self.id else 0


ANONYMOUS = Identity()


def joined(identities: Sequence[Identity], counts: Sequence[int]) -> Identity:
    """Those of several requests, one after another. `counts` are their numbers of parts."""

    if len(identities) == 1:
        return identities[0]

    def chained(each: Sequence[Texts | None]) -> Texts:
        filled = [texts or [None] * count for texts, count in zip(each, counts, strict=True)]
        return list(chain.from_iterable(filled))

    return Identity._make([chained(each) if any(each) else None for each in zip(*identities, strict=True)])


def identity_of(given: Given, rows: int) -> Identity:
    """A die's place serves as the id of a part that has no other."""
    if not given:
        return ANONYMOUS
    found = {role: _texts(role, value, rows) for role, value in given.items() if value is not None}
    if "x" in found and "y" in found:
        found["die"] = [x and y and f"{x},{y}" for x, y in zip(found["x"], found["y"], strict=True)]
        found["id"] = [
            own or die for own, die in zip(found.get("id", found["die"]), found["die"], strict=True)
        ]
    return Identity._make(
        [texts if texts and any(texts) else None for texts in map(found.get, Identity._fields)]
    )


def _texts(role: str, value: Any, rows: int) -> Texts:
    if type(value) is not list:
        return [_text(role, value)] * rows
    if len(value) != rows:
        raise InvalidInput(
            f'"{role}" has {plural(len(value), "value")} for {plural(rows, "part")}; '
            "give one for each part, or one for all."
        )
    kinds = set(map(type, value))
    if kinds == {int} and 0 <= min(value) <= max(value) < len(_SMALL_NUMBERS):
        return list(map(_SMALL_NUMBERS.__getitem__, value))
    if kinds <= {str, int}:  # as nearly always, and then they are checked at once
        spelt = list(map(str, value))
        texts: Texts = list(map(str.strip, spelt))
        if all(texts) and "\0" not in "".join(spelt) and max(map(len, spelt), default=0) <= MAX_TEXT:
            return texts
    return [_text(role, cell) for cell in value]


def _text(role: str, cell: Any) -> str | None:
    if type(cell) is not str:
        if cell is None or cell != cell:
            return None
        if isinstance(cell, bool | list | dict):
            raise InvalidInput(f'Each "{role}" must be text or a number.')
        cell = text_of(tidy(cell) if isinstance(cell, float) else cell)
    if len(cell) > MAX_TEXT or "\0" in cell:
        raise InvalidInput(f'Each "{role}" must be text of at most {MAX_TEXT} characters, without a NUL.')
    return cell.strip() or None


def given_in_table(model: LoadedModel, table: Table, id: str | None = None, **for_all: str | None) -> Given:
    """`id` names a column. A lot, wafer or site `for_all` fills the table's gaps, and contradicts no cell."""
    found = columns_of(table, model.stored, id)
    given: dict[str, Any] = {role: found.texts(role) for role in found.tags}
    for role, text in for_all.items():
        if not text:
            continue
        own = given.get(role) or [None] * table.rows
        for other in dict.fromkeys(filter(None, own)):
            if level_key(other) != level_key(text):
                raise InvalidInput(
                    f'"{role}" is given as {text[:80]}, but row {table.line(own.index(other)):,} has '
                    f'{other[:80]} in "{found.tags[role]}"; leave out "{role}", or correct the file.'
                )
        given[role] = [cell or text for cell in own]
    return given


def given_in_json(model: LoadedModel, scores: Any, batch: Batch) -> Given:
    """From the values as they came, since a table would round a long serial number."""
    table = batch.table
    if type(scores) is dict and not batch.single:
        if table is not None and not all(type(scores.get(name)) is list for name in table.names):  # by pandas
            return given_in_table(model, table)
        found = {role: scores[names[0]] for role, names in _spellings(model, tuple(scores)).items()}
        return {role: cells for role, cells in found.items() if type(cells) not in (bool, dict)}
    rows = [scores] if batch.single else scores
    if type(rows) is not list or not rows or type(rows[0]) is not dict:
        return {}
    if table is None and max(map(len, rows)) == len(model.stored.features):  # nothing but scores
        return {}
    rows = [row if type(row) is dict else {} for row in rows]
    spellings = _spellings(model, tuple(dict.fromkeys(chain.from_iterable(rows))))
    return {role: _column(rows, names) for role, names in spellings.items()}


def _column(rows: Sequence[Mapping[str, Any]], names: Sequence[str]) -> list[Any]:
    """A row may carry anything beside its scores, so what is no text or number is passed over."""
    cells = [row.get(names[0]) for row in rows]
    for name in names[1:]:
        cells = [row.get(name, cell) for row, cell in zip(rows, cells, strict=True)]
    return [cell if type(cell) in (str, int, float) else None for cell in cells]


def _spellings(model: LoadedModel, names: tuple[str, ...]) -> dict[str, list[str]]:
    """The names that stand for each role. A station sends the same ones all day."""
    short = sum(map(len, names)) < 2**16
    return (_remembered if short else _remembered.__wrapped__)(model, names)


@lru_cache(maxsize=64)
def _remembered(model: LoadedModel, names: tuple[str, ...]) -> dict[str, list[str]]:
    spellings: dict[str, list[str]] = {}
    for name in names:
        spellings.setdefault(canonical(name), []).append(name)
    tags = tags_of([spelt[0] for spelt in spellings.values()], model.stored)
    return {role: spellings[canonical(name)] for role, name in tags.items()}


def site_feature(model: LoadedModel) -> str | None:
    """The category that is the site, if the model has one."""
    return next(iter(_remembered(model, tuple(model.stored.categories)).get("site", ())), None)
