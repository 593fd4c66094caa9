"""Reading a request that holds a model's scores and nothing unusual, with a JSON decoder made for that model.

The decoder checks names and types as it parses, and makes no dicts. What it refuses is left to the general
reader, which also words the errors.
"""

import re
import struct
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import reduce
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
from polylogit.schemas.arrays import MARK, WORTH_BYTES, cut_numbers
from polylogit.schemas.requests import PredictRequest
from polylogit.schemas.stored import StoredModel
from polylogit.tables.encode import level_coders
from polylogit.tables.values import packed

# msgspec searches all the names for one that is out of order, so wide objects must at least begin in order.
FEW_FEATURES, MOST_FEATURES = 64, 1000
_MODEL = re.compile(rb'"model"\s*:\s*"([\w@:-]+)"')
_FIRST_NAME = re.compile(rb'\{\s*"([^"]*)')
_NUMBER: Any = float | None
_LEVEL: Any = str | float

Find = Callable[[str], LoadedModel]


def read_plain(find: Find, body: bytes) -> tuple[LoadedModel, PredictRequest, Batch] | None:
    """The request is a stand-in with the same fields."""
    found = _MODEL.search(body)
    if found is None:
        return None
    name = found[1].decode()
    try:
        model = find(name)
        reader = _readers.get(model) or _readers.setdefault(model, _Reader(model.stored))
        request, batch = reader.read(body)
    except (PolylogitError, ValueError, TypeError, LookupError, RecursionError, struct.error):
        return None
    return (model, request, batch) if request.model == name else None


class _Reader:
    def __init__(self, stored: StoredModel) -> None:
        self._width, self._first = len(stored.features), stored.features[0].encode()
        self._coders = level_coders(stored.features, stored.categories)
        scores = _scores_type(stored) | Literal[MARK]
        fields: list[Any] = [
            (name, scores if name == "scores" else field.annotation)
            + (() if field.is_required() else (field.default,))
            for name, field in PredictRequest.model_fields.items()
        ]
        request = msgspec.defstruct("Request", fields, kw_only=True, forbid_unknown_fields=True)
        self._decode = msgspec.json.Decoder(request).decode

    def read(self, body: bytes) -> tuple[Any, Batch]:
        if len(body) >= WORTH_BYTES and not self._coders:
            rest, numbers = cut_numbers(body, b'"scores"')
            if numbers is not None:
                return self._with_numbers(self._decode(rest), numbers)
        if self._width > FEW_FEATURES and (start := body.find(b"{", body.find(b"{") + 1)) > 0:
            first = _FIRST_NAME.match(body, start)
            if first is None or first[1] != self._first:
                raise ValueError("the names are in another order")
        request: Any = self._decode(body)
        cells = request.scores if type(request.scores) is list else astuple(request.scores)
        if type(cells[0]) is list:
            return request, Batch(self._from_columns(list(cells)))
        if type(cells[0]) is tuple and set(map(type, cells)) == {tuple}:
            return request, Batch(self._from_rows(cells))
        if isinstance(cells[0], msgspec.Struct):
            return request, Batch(self._from_rows(map(astuple, cells)))
        if len(cells) != self._width:
            raise ValueError("these are not one part's scores")
        return request, Batch(self._from_rows([cells]), True)

    def _with_numbers(self, request: Any, numbers: Any) -> tuple[Any, Batch]:
        if request.scores != MARK or numbers.shape[-1] != self._width:
            raise ValueError("these are not the model's scores")
        return request, Batch(numbers.reshape(-1, self._width).T, numbers.ndim == 1)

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


_readers: WeakKeyDictionary[LoadedModel, _Reader] = WeakKeyDictionary()


def _scores_type(stored: StoredModel) -> Any:
    """One part or many: as lists, as objects if msgspec can take their names, or as columns."""
    cells: list[Any] = [_LEVEL if name in stored.categories else _NUMBER for name in stored.features]
    item = _NUMBER | _LEVEL | GenericAlias(tuple, tuple(cells))
    if len(cells) <= MOST_FEATURES:
        with suppress(ValueError):
            part_or_columns = _object(stored.features, [cell | GenericAlias(list, cell) for cell in cells])
            return GenericAlias(list, item | _object(stored.features, cells)) | part_or_columns
    return GenericAlias(list, item)


def _object(names: Sequence[str], kinds: Sequence[Any]) -> Any:
    fields = {f"field{place}": name for place, name in enumerate(names)}
    typed = list(zip(fields, kinds, strict=True))
    return msgspec.defstruct("Scores", typed, rename=fields, forbid_unknown_fields=True, gc=False)


def _joined(rows: Iterable[Iterable[Any]]) -> list[Any]:
    """Whole rows are copied sooner than `chain` yields their cells."""
    return reduce(iadd, rows, [])
