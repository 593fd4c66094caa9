"""Reading a request that holds a model's scores and nothing unusual, with a JSON decoder made for that model.

The decoder checks names and types as it parses, and makes no dicts. What it refuses is left to the general
reader, which also words the errors.
"""

import re
import struct
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache, reduce
from operator import iadd
from types import GenericAlias
from typing import Any, Literal
from weakref import WeakKeyDictionary

import msgspec
import numpy as np
from msgspec.structs import astuple

from polylogit.core.arrays import Matrix
from polylogit.errors import PolylogitError
from polylogit.model.loaded import Batch, LoadedModel
from polylogit.record.identity import ROLES, Given
from polylogit.schemas.arrays import MARK, cut_numbers
from polylogit.schemas.requests import PredictRequest
from polylogit.schemas.stored import StoredModel
from polylogit.tables.encode import Levels, level_coders
from polylogit.tables.roles.identity import remembered_tags, tags_of
from polylogit.tables.table import canonical
from polylogit.tables.values import packed

# msgspec searches all the names for one that is out of order, so wide objects must at least begin in order.
FEW_FEATURES, MOST_FEATURES = 64, 1000
_MODEL = re.compile(rb'"model"\s*:\s*"([\w@:-]+)"')
_FIRST_NAME = re.compile(rb'\{\s*"([^"]*)')
_NUMBER: Any = float | None
_LEVEL: Any = str | float
_TAG: Any = str | int | None

Find = Callable[[str], LoadedModel]
Pairs = tuple[tuple[str, Any], ...]


def read_plain(find: Find, body: bytes) -> tuple[LoadedModel, PredictRequest, Batch, Given] | None:
    """The request is a stand-in with the same fields. Last comes the identity that stood among the scores."""
    found = _MODEL.search(body)
    if found is None:
        return None
    name = found[1].decode()
    try:
        model = find(name)
    except PolylogitError:
        return None
    for reader in _readers.get(model) or _readers.setdefault(model, _readers_of(model.stored)):
        try:
            request, batch, given = reader.read(body)
        except (ValueError, TypeError, LookupError, RecursionError, struct.error):
            continue
        return (model, request, batch, given) if request.model == name else None
    return None


def _readers_of(stored: StoredModel) -> list["_Reader"]:
    """One for scores alone, and one for objects that name their parts too, as in training or by role."""
    names = ({role: role for role in ROLES} | remembered_tags(stored)).values()
    features = set(map(canonical, stored.features))
    tags = tags_of([name for name in names if canonical(name) not in features], stored)
    levels = tuple((name, tuple(levels)) for name, levels in stored.categories.items())
    kinds = [(), tuple(tags.items())] if tags else [()]
    return [_reader(tuple(stored.features), levels, named) for named in kinds]


@lru_cache(maxsize=256)
def _reader(features: tuple[str, ...], levels: Pairs, tags: Pairs) -> "_Reader":
    """A line's versions share one, since its classes would otherwise wait long for the garbage collector."""
    return _Reader(features, dict(levels), dict(tags))


class _Reader:
    """`tags` has the name of each role that may stand beside an object's scores."""

    def __init__(self, features: Sequence[str], levels: Levels, tags: Mapping[str, str]) -> None:
        self._width, self._roles = len(features), list(tags)
        self._firsts = {name.encode() for name in (features[0], *tags.values())}
        self._coders = level_coders(features, levels)
        scores = _scores_type(features, levels, list(tags.values())) | Literal[MARK]
        fields: list[Any] = [
            (name, scores if name == "scores" else field.annotation)
            + (() if field.is_required() else (field.default,))
            for name, field in PredictRequest.model_fields.items()
        ]
        request = msgspec.defstruct("Request", fields, kw_only=True, forbid_unknown_fields=True)
        self._decode: Callable[[bytes], Any] = msgspec.json.Decoder(request).decode

    def read(self, body: bytes) -> tuple[Any, Batch, Given]:
        if self._roles:
            return self._read_named(body)
        if not self._coders:
            rest, numbers = cut_numbers(body, b'"scores"')
            if numbers is not None:
                request = self._decode(rest)
                if request.scores != MARK or numbers.shape[-1] != self._width:
                    raise ValueError("these are not the model's scores")
                return request, Batch(numbers.reshape(-1, self._width).T, numbers.ndim == 1), {}
        request = self._decoded(body)
        cells = request.scores if type(request.scores) is list else astuple(request.scores)
        return request, self._batch(cells), {}

    def _read_named(self, body: bytes) -> tuple[Any, Batch, Given]:
        if _first_object(body) < 0:  # Lists name nothing, and have been decoded once already.
            raise ValueError("the scores are no objects")
        request, width = self._decoded(body), self._width
        if type(request.scores) is list:
            rows = list(map(astuple, request.scores))
            batch = Batch(self._from_rows([row[:width] for row in rows]))
            tags: Iterable[Any] = map(list, zip(*[row[width:] for row in rows], strict=True))
        else:
            cells = astuple(request.scores)
            batch, tags = self._batch(cells[:width]), cells[width:]
            if batch.single and list in map(type, tags):
                raise ValueError("one part has several names")
        return request, batch, dict(zip(self._roles, tags, strict=True))

    def _decoded(self, body: bytes) -> Any:
        if self._width > FEW_FEATURES and (start := _first_object(body)) > 0:
            first = _FIRST_NAME.match(body, start)
            if first is None or first[1] not in self._firsts:
                raise ValueError("the names are in another order")
        return self._decode(body)

    def _batch(self, cells: Sequence[Any]) -> Batch:
        if type(cells[0]) is list:
            return Batch(self._from_columns(list(cells)))
        if type(cells[0]) is tuple and set(map(type, cells)) == {tuple}:
            return Batch(self._from_rows(cells))
        if isinstance(cells[0], msgspec.Struct):
            return Batch(self._from_rows(map(astuple, cells)))
        if len(cells) != self._width:
            raise ValueError("these are not one part's scores")
        return Batch(self._from_rows([cells]), True)

    def _from_rows(self, rows: Iterable[Sequence[Any]]) -> Matrix:
        cells, width = _joined(rows), self._width
        for place, code_of in self._coders:
            cells[place::width] = map(code_of, cells[place::width])
        return np.ndarray((len(cells) // width, width), float, packed(cells)).T

    def _from_columns(self, columns: list[Any]) -> Matrix:
        (rows,) = set(map(list.__len__, columns))  # Each must be a list, and as long as the others.
        for place, code_of in self._coders:
            columns[place] = map(code_of, columns[place])
        return np.ndarray((self._width, rows), float, packed(_joined(columns)))


_readers: WeakKeyDictionary[LoadedModel, list[_Reader]] = WeakKeyDictionary()


def _scores_type(features: Sequence[str], levels: Levels, tags: Sequence[str]) -> Any:
    """One part or many: as lists, as objects if msgspec can take their names, or as columns."""
    cells: list[Any] = [_LEVEL if name in levels else _NUMBER for name in features]
    item = _NUMBER | _LEVEL | GenericAlias(tuple, tuple(cells))
    if len(cells) <= MOST_FEATURES:
        with suppress(ValueError):
            names, kinds = [*features, *tags], [*cells, *[_TAG] * len(tags)]
            part_or_columns = _object(names, [kind | GenericAlias(list, kind) for kind in kinds], len(cells))
            return GenericAlias(list, item | _object(names, kinds, len(cells))) | part_or_columns
    return GenericAlias(list, item)


def _object(names: Sequence[str], kinds: Sequence[Any], required: int) -> Any:
    fields = {f"field{place}": name for place, name in enumerate(names)}
    typed: list[Any] = list(zip(fields, kinds, strict=True))
    typed[required:] = [(*optional, None) for optional in typed[required:]]
    return msgspec.defstruct("Scores", typed, rename=fields, forbid_unknown_fields=True, gc=False)


def _first_object(body: bytes) -> int:
    """Where the first object inside the request begins, or -1."""
    return body.find(b"{", body.find(b"{") + 1)


def _joined(rows: Iterable[Iterable[Any]]) -> list[Any]:
    """Whole rows are copied sooner than `chain` yields their cells."""
    return reduce(iadd, rows, [])
