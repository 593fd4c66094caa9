"""The stored file: the card, and all else that prediction needs."""

import hashlib
import json
from collections.abc import Callable
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PositiveFloat, ValidateAs, field_serializer, model_validator

from polylogit.errors import InvalidInput
from polylogit.schemas.base import Schema, parse_json
from polylogit.schemas.card import Description
from polylogit.schemas.monitoring.baseline import StoredBaseline
from polylogit.schemas.options import MAX_DEGREE
from polylogit.schemas.policy import EVEN_ODDS
from polylogit.schemas.stored_envelope import StoredEnvelope

FORMAT = 2


class StoredHeldOut(Schema):
    probability: list[Annotated[float, Field(ge=0, le=1)]]
    outcome: list[Annotated[int, Field(ge=0, lt=108)]]
    weight: list[Annotated[float, Field(gt=0, le=1e50)]]
    effective: float = Field(ge=0, le=1e12)

    @model_validator(mode="after")
    def _whole(self) -> Self:
        if not len(self.probability) == len(self.outcome) == len(self.weight):
            raise ValueError("has lists of different lengths")
        return self


class StoredModel(Description):
    """`notes` are the warnings that hold under any policy. `held_out` is the bad parts, then the good.

    `covariance_root` is the lower triangle, row by row, of an R with R'R the covariance of the coefficients.
    `kept_digest` is the XXH3-128 of the parts that a store keeps beside the file, for restating the rates.
    `given_baseline` may be a function that works it out, since many a new model is never saved or monitored.
    `threshold_by_default` marks the 0.5 of format 1, which nobody chose and so no retrain keeps.
    """

    format: Literal[2]
    centre: list[float]
    scale: list[PositiveFloat]
    envelope: StoredEnvelope
    covariance_root: list[float] | None
    held_out: tuple[StoredHeldOut, StoredHeldOut] | None
    notes: list[str]
    given_baseline: Annotated[
        StoredBaseline | Callable[[], StoredBaseline | None] | None,
        ValidateAs(StoredBaseline | None, lambda baseline: baseline),
    ] = Field(None, alias="baseline")
    kept_digest: str | None = None
    threshold_by_default: bool = False

    @property
    def baseline(self) -> StoredBaseline | None:
        """What the monitor holds a line against."""
        return self.given_baseline() if callable(self.given_baseline) else self.given_baseline

    @field_serializer("given_baseline")
    def _written_baseline(self, _: Any) -> StoredBaseline | None:
        return self.baseline

    @classmethod
    def read(cls, content: bytes, verify: bool = True) -> Self:
        document = parse_json(content, "It")
        found = document.get("format") if isinstance(document, dict) else None
        if not isinstance(found, int):
            raise InvalidInput('It has no "format", so it is not a polylogit model.')
        if found > FORMAT:
            raise InvalidInput(
                f"It is of format {found}, and this release reads up to {FORMAT}; upgrade polylogit."
            )
        if (
            verify
            and (found > 1 or "checksum" in document)
            and document.get("checksum") != _checksum(content)
        ):
            raise InvalidInput("Its checksum does not match, so a value in it has been changed.")
        return cls.check(_from_format_1(document) if found == 1 else document)

    def to_json(self) -> bytes:
        content = self.model_dump_json().encode()
        return b'%b,"checksum":"%b"}' % (content.removesuffix(b"}"), _checksum(content).encode())

    def check_size(self, max_features: int, max_terms: int) -> None:
        levels = sum(len(levels) - 1 for levels in self.categories.values())
        if len(self.features) > max_features or max(len(self.terms), levels) > max_terms:
            raise InvalidInput(f"It is past the limits of {max_features:,} features and {max_terms:,} terms.")

    @model_validator(mode="after")
    def _whole(self) -> Self:
        size = 1 + len(self.terms)
        if len(self.weights) != len(self.terms):
            raise ValueError(f"It has {len(self.weights)} weights for {len(self.terms)} terms")
        if {len(self.centre), len(self.scale)} != {len(self.features)}:
            raise ValueError(f"Its scaling must have {len(self.features)} values, one for each feature")
        self.envelope.check_shape(len(self.features))
        if len({name.strip().casefold() for name in self.features}) < len(self.features):
            raise ValueError("Two of its features have the same name")
        if not set(self.categories) <= set(self.features) or not all(self.categories.values()):
            raise ValueError("Each of its categories must be a feature, and have a level")
        for name, retired in self.retired_levels.items():
            if not set(retired) < set(self.categories.get(name, ())):
                raise ValueError("Its retired levels must be some, and not all, of a category's")
        if not all(0 < sum(term.values()) <= MAX_DEGREE for term in self.terms):
            raise ValueError(f"Each of its terms must be of degree 1 to {MAX_DEGREE}")
        if self.covariance_root is not None and len(self.covariance_root) != size * (size + 1) // 2:
            raise ValueError("Its covariance does not fit its terms")
        if self.basis == "piecewise":
            self._check_factors()
        elif self.factors or self.transforms:
            raise ValueError("A polynomial has no factors and no transforms")
        return self

    def _check_factors(self) -> None:
        scores = set(self.features) - set(self.categories)
        names = {name for term in self.terms for name in term}
        if names - scores != set(self.factors):
            raise ValueError(
                "Each name in its terms must be a score or one of its factors, and each factor in a term"
            )
        for name, factor in self.factors.items():
            known = (
                factor.feature in scores
                if factor.knots
                else factor.level in self.categories.get(factor.feature, ())
            )
            if not known:
                raise ValueError(f'Its factor "{name[:80]}" is of no score or level that it has')
            transform = self.transforms.get(factor.feature)
            if transform and not all(
                transform.knots[0] <= knot <= transform.knots[-1] for knot in factor.knots
            ):
                raise ValueError(f'Its factor "{name[:80]}" has a knot beyond its transform')
        if not set(self.transforms) <= scores:
            raise ValueError("Each of its transforms must be of a score")


def _checksum(content: bytes) -> str:
    """The SHA-256 of a document's other values, whatever their order and spelling."""
    document = json.loads(content, parse_int=float)
    document.pop("checksum", None)
    return hashlib.sha256(json.dumps(document, sort_keys=True).encode()).hexdigest()


def _from_format_1(document: dict[str, Any]) -> dict[str, Any]:
    policy = document.get("policy")
    if not isinstance(policy, dict):
        return document | {"format": FORMAT}
    by_default = policy.get("threshold") == policy.get("reject_below") == EVEN_ODDS and not policy.get(
        "costs"
    )
    migrated = {"policy": policy | {"automatic": False}, "threshold_by_default": by_default}
    return document | migrated | {"format": FORMAT}
