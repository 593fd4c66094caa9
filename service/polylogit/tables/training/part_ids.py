"""A number for each row's part, so that validation keeps a part's tests together and counts it once."""

import numpy as np
import xxhash
from numpy.typing import NDArray

from polylogit.core.arrays import Indices, Mask
from polylogit.schemas.card import Description
from polylogit.schemas.options import LabelOptions
from polylogit.tables.roles import names
from polylogit.tables.roles.identity import Tags, identity_of
from polylogit.tables.table import Column, Table, canonical

NO_PART = -1
# A part that passed is seldom tested again. If more do come back, the numbers start again with each wafer or
# lot, and no column says where. Serials do not start again, so all parts may have had several tests.
MOST_PASSES_REPEATED = 0.3
MOST_SERIALS_REPEATED = 0.9
# A counter starts no higher than this.
FIRST_COUNTS = 100

_EXACT_BELOW = 1e15
_ODD = np.uint64(0x9E3779B97F4A7C15)


def ids_of(table: Table, options: LabelOptions, model: Description, good: Mask) -> Indices | None:
    """For parts that a model is evaluated on."""
    tags = identity_of(table, model, options.id).tags
    return part_ids(table, tags) if tell_parts_apart(table, tags, good, options.id) else None


def part_ids(table: Table, tags: Tags) -> Indices | None:
    """By lot, wafer and die, or else by lot, wafer and identifier. A part has one number in any file."""
    columns = {tag: table.column(name) for tag, name in tags.items() if tag != "site"}
    ids = None
    for own in (["id"], ["x", "y"]):
        if columns.keys() >= set(own):
            hashed = np.zeros(table.rows, np.uint64)
            for tag in filter(columns.__contains__, ["lot", "wafer", *own]):
                hashed = (hashed ^ _bits(columns[tag])) * _ODD
                hashed ^= hashed >> np.uint64(32)
                hashed *= _ODD
            unknown = np.any([np.isnan(columns[tag].numbers) for tag in own], 0)
            ids = np.where(unknown, NO_PART if ids is None else ids, (hashed >> np.uint64(1)).astype(np.intp))
    return ids


def tell_parts_apart(table: Table, tags: Tags, good: Mask, stated_id: str | None) -> bool:
    """Whether rows with the same tags are tests of one part."""
    ids = part_ids(table, tags)
    if ids is None:
        return False
    if "wafer" in tags or (stated_id is not None and "x" not in tags):
        return True
    passes = ids[good & (ids != NO_PART)]
    passes = passes[np.diff(passes, prepend=NO_PART) != 0]  # Tests in a row are surely of one part.
    most = MOST_PASSES_REPEATED if "x" in tags or _is_counter(table, tags) else MOST_SERIALS_REPEATED
    return len(np.unique(passes)) >= (1 - most) * len(passes)


def _is_counter(table: Table, tags: Tags) -> bool:
    if "lot" in tags or names.of_serial(tags["id"]):
        return False
    return bool((table.column(tags["id"]).numbers <= FIRST_COUNTS).any())


def _bits(column: Column) -> NDArray[np.uint64]:
    """64 bits for each cell, equal where the cells are."""
    if column.worded or (np.isfinite(column.numbers) & (np.abs(column.numbers) >= _EXACT_BELOW)).any():
        column = column.as_categories()
    numbers = np.nan_to_num(column.numbers + 0.0, nan=-np.inf).view(np.uint64)
    numbers = numbers ^ (numbers >> np.uint64(32))  # A whole number has nothing in its low bits.
    if column.codes is None:
        return numbers
    words = [xxhash.xxh3_64_intdigest(canonical(word).encode()) for word in column.words]
    return np.where(column.codes >= 0, np.array([*words, 0], np.uint64)[column.codes], numbers)
