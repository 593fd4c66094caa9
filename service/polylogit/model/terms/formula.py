"""The model as text, in the scores' own units. The expressions are Python's, and every number is exact."""

import json
import keyword
import re

from polylogit.schemas.card import StoredFactor
from polylogit.schemas.stored import StoredModel

RAMP = "ramp(x, a, b) = min(max((x - a) / (b - a), 0), 1)"
_RESERVED = re.compile(r"log_odds|part|ramp|interp|min|max|T\d+")


def formula(stored: StoredModel) -> str:
    """One term to a line, in the order of the card's `terms`; then the functions that they use."""
    writer = _Writer(stored)
    lines = [f"log_odds = {_number(stored.intercept)}"]
    for term, weight in zip(stored.terms, stored.weights, strict=True):
        factors = (writer.factor(name) + (f"**{power}" if power > 1 else "") for name, power in term.items())
        lines.append(f"    {'-' if weight < 0 else '+'} {' * '.join([_number(abs(weight)), *factors])}")
    if any(factor.kind == "ramp" for factor in stored.factors.values()):
        lines.append(RAMP)
    for name, transform in stored.transforms.items():
        lines.append(f"{writer.functions[name]}(x) = interp(x, {transform.knots}, {transform.values})")
    return "\n".join(lines)


class _Writer:
    def __init__(self, stored: StoredModel) -> None:
        self.functions = {name: f"T{number}" for number, name in enumerate(stored.transforms, 1)}
        self._scalings = dict(
            zip(stored.features, zip(stored.centre, stored.scale, strict=True), strict=True)
        )
        indicators = {
            f"{name}={level}": StoredFactor(feature=name, kind="is", level=level)
            for name, levels in stored.categories.items()
            for level in levels
            if f"{name}={level}" not in self._scalings
        }
        self._factors = indicators | stored.factors

    def factor(self, name: str) -> str:
        if name not in self._factors:
            return self._z(name)
        factor = self._factors[name]
        name, knots = factor.feature, list(map(_number, factor.knots))
        if factor.level is not None:
            return f"({_score(name)} {'==' if factor.kind == 'is' else '!='} {_quoted(factor.level)})"
        score = _score(name)
        if function := self.functions.get(name):
            score, *knots = (f"{function}({value})" for value in (score, *knots))
        if factor.kind == "ramp":
            return f"ramp({score}, {knots[0]}, {knots[1]})"
        hinge = f"max(0, {_minus(score, knots[0]) if factor.kind == 'above' else _minus(knots[0], score)})"
        return hinge if function else f"({hinge} / {_number(self._scalings[name][1])})"

    def _z(self, name: str) -> str:
        centre, scale = self._scalings[name]
        if name in self.functions:
            return f"{self.functions[name]}({_score(name)})"
        centred = f"({_minus(_score(name), _number(centre))})" if centre else _score(name)
        return centred if scale == 1 else f"({centred} / {_number(scale)})"


def _score(name: str) -> str:
    plain = name.isascii() and name.isidentifier() and not keyword.iskeyword(name)
    return name if plain and not _RESERVED.fullmatch(name) else f"part[{_quoted(name)}]"


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _number(value: float) -> str:
    return repr(value).removesuffix(".0")


def _minus(left: str, right: str) -> str:
    return f"{left} + {right[1:]}" if right.startswith("-") else f"{left} - {right}"
