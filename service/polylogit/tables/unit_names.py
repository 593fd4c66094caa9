"""The names of units, such as mA or kohm, and which of them mean the same."""

from functools import lru_cache
from math import log10
from typing import NamedTuple

_PREFIXABLE = {"V", "A", "Ω", "F", "H", "S", "W", "J", "N", "K", "T", "s", "m", "g", "l", "L"}
_PREFIXABLE |= {"Hz", "Pa", "bar", "Nm", "Ah", "Wh", "VA", "Vpp", "Vrms", "lm", "lx", "cd", "bps", "rad"}
_UNPREFIXED = {"%", "ppm", "ppb", "dB", "dBm", "dBc", "°", "°C", "°F", "deg", "rpm", "psi", "LSB", "min", "h"}
_SPELLINGS = {"ohms": "Ω", "Ohms": "Ω", "ohm": "Ω", "Ohm": "Ω", "\u2126": "Ω", "℃": "°C", "sec": "s"}
# Testers write these in any letter case, and in full. The case of a prefix always counts: mΩ is not MΩ.
_IN_ANY_CASE = {"v": "V", "a": "A", "w": "W", "f": "F", "hz": "Hz", "db": "dB", "dbm": "dBm", "degc": "°C"}
_IN_ANY_CASE |= {"volt": "V", "volts": "V", "amp": "A", "amps": "A", "ohm": "Ω", "ohms": "Ω", "sec": "s"}


class Unit(NamedTuple):
    """mA is the base A at the power of ten -3."""

    base: str
    power: int


@lru_cache(1024)
def parse_unit(suffix: str) -> Unit | None:
    for spelling, symbol in _SPELLINGS.items():
        suffix = suffix.replace(spelling, symbol)
    if suffix in _PREFIXABLE | _UNPREFIXED:
        return Unit(suffix, 0)
    if not any(suffix[1:] == base for base in _PREFIXABLE):
        return None
    from quantiphy import QuantiPhyError, Quantity

    try:
        one = Quantity(f"1{suffix}")
    except QuantiPhyError:
        return None
    return Unit(one.units, round(log10(one))) if one.units == suffix[1:] and one > 0 else None


def stated_unit(text: str) -> Unit | None:
    """For text that is known to name a unit, and so may be spelt more freely than a cell's suffix."""
    if text.lower() in _IN_ANY_CASE:
        return parse_unit(_IN_ANY_CASE[text.lower()])
    return parse_unit(text) or parse_unit(text[:1] + _IN_ANY_CASE.get(text[1:].lower(), "?"))


def same_unit(first: str, second: str) -> bool:
    """Whether two names are of one unit, as uA and µA are."""
    return first == second or (stated_unit(first) or first.lower()) == (stated_unit(second) or second.lower())


def same_kind(first: str, second: str) -> bool:
    """Whether two units differ by no more than a prefix."""
    one, other = stated_unit(first), stated_unit(second)
    return one.base == other.base if one and other else first == second
