"""How a version's recorded scores are read back, even after the version itself is deleted."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import orjson
from xxhash import xxh3_64_intdigest

from polylogit.core.arrays import Matrix, Vector
from polylogit.schemas.stored import StoredModel

UNKNOWN = "unreadable"  # for a cell whose text never reached the service, such as infinity in a tensor
Words = dict[str, str]  # a part's cells that no number stands for, by feature


@dataclass(frozen=True)
class Layout:
    name: str
    version: int
    features: Sequence[str]
    categories: Mapping[str, Sequence[str]]
    units: Mapping[str, str]

    @classmethod
    def of(cls, stored: StoredModel) -> "Layout":
        return cls(stored.name or "", stored.version or 0, stored.features, stored.categories, stored.units)

    @classmethod
    def from_json(cls, text: str) -> "Layout":
        return cls(*orjson.loads(text))

    def to_json(self) -> str:
        return orjson.dumps([self.name, self.version, self.features, self.categories, self.units]).decode()

    @cached_property
    def key(self) -> int:
        """From the content, since a database may outlive a models folder and meet its numbers again."""
        return xxh3_64_intdigest(self.to_json().encode()) >> 1

    def matrix(self, scores: Sequence[bytes]) -> Matrix:
        """Recorded scores as [features, rows], just as the version took them."""
        return np.frombuffer(b"".join(scores), "<f8").reshape(-1, len(self.features)).T

    def columns(self, scores: Sequence[bytes], words: Sequence[Words | None]) -> dict[str, list[Any]]:
        """The same as they were sent, by feature."""
        features = zip(self.features, self.matrix(scores), strict=True)
        columns = {name: self.cells(name, values) for name, values in features}
        for row, given in enumerate(words):
            for name, word in given.items() if given else ():
                columns[name][row] = word
        return columns

    def cells(self, feature: str, values: Vector) -> list[Any]:
        """Numbers or levels, and None at a gap."""
        levels = self.categories.get(feature)
        if levels is None:
            known, cells = np.isfinite(values), values.astype(object)
        else:
            known = (values >= 0) & (values < len(levels)) & (values == np.floor(values))
            cells = np.array(levels, object)[np.where(known, values, 0).astype(int)]
        cells[~known] = UNKNOWN
        cells[np.isnan(values)] = None
        listed: list[Any] = cells.tolist()
        return listed
