"""A row of results: what was measured, against whom, and whether it met its target."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import geometric_mean, median
from typing import NamedTuple, Self

US = "polylogit"
RATE = "requests/s"  # the only unit of which more is better
HEADINGS = ("case", US, "peer", "ratio", "target", "result")

Samples = Mapping[str, Sequence[float]]  # for each side, one figure a round


class Spread(NamedTuple):
    median: float
    low: float
    high: float

    @classmethod
    def of(cls, samples: Sequence[float]) -> Self:
        return cls(median(samples), min(samples), max(samples))


@dataclass(frozen=True, slots=True)
class Row:
    case: str
    unit: str = "s"
    ours: Spread | None = None
    peers: dict[str, float] = field(default_factory=dict)  # medians, the best first
    ratio: Spread | None = None  # against the best peer; above 1, we are ahead
    target: float | None = None  # the least ratio
    ceiling: float | None = None  # the most that our own figure may be
    charted: bool = False

    @property
    def met(self) -> bool | None:
        if self.target is not None:
            return self.ratio.median >= self.target
        return None if self.ceiling is None else self.ours.high <= self.ceiling

    def cells(self) -> tuple[str, ...]:
        """The row as text, in the order of HEADINGS."""
        ours = _amount(self.ours.median, self.unit) if self.ours else ""
        peers = "; ".join(f"{name}: {_amount(value, self.unit)}" for name, value in self.peers.items())
        ratio = f"{three_figures(self.ratio.median)}×{_range(self.ratio)}" if self.ratio else ""
        if self.ours and not self.ratio:
            ours += _range(self.ours, _scale(self.ours.median, self.unit)[0])
        target = f"≥ {self.target:g}×" if self.target else ""
        ceiling = f"≤ {_amount(self.ceiling, self.unit)}" if self.ceiling else ""
        result = {True: "met", False: "missed", None: ""}[self.met]
        return self.case, ours, peers, ratio, target or ceiling, result


def compare(
    case: str,
    samples: Samples,
    unit: str = "s",
    *,
    target: float | None = None,
    ceiling: float | None = None,
    charted: bool = False,
) -> Row:
    """Set our samples against those of the best peer, if there is one, round by round."""
    sign = -1 if unit == RATE else 1
    ranked = sorted((name for name in samples if name != US), key=lambda name: sign * median(samples[name]))
    ratio = None
    if ranked:
        rounds = zip(samples[US], samples[ranked[0]], strict=True)
        ratio = Spread.of([(theirs / ours) ** sign for ours, theirs in rounds])
    peers = {name: median(samples[name]) for name in ranked}
    return Row(case, unit, Spread.of(samples[US]), peers, ratio, target, ceiling, charted)


def among(samples: Samples, *peers: str) -> Samples:
    """Our samples, and those of these peers alone."""
    return {name: samples[name] for name in (US, *peers)}


def overall(case: str, rows: Sequence[Row], target: float) -> Row:
    """The geometric mean of the rows' ratios, and of their lowest and highest rounds."""
    ratio = Spread(*map(geometric_mean, zip(*(row.ratio for row in rows), strict=True)))
    return Row(f"{case}, geometric mean of {len(rows)}", ratio=ratio, target=target, charted=True)


def worst(case: str, rows: Sequence[Row]) -> Row:
    """The row with the lowest ratio, and its target."""
    lowest = min(rows, key=lambda row: row.ratio.median)
    return replace(lowest, case=f"{case}, worst of {len(rows)}", charted=lowest.target is not None)


def _scale(value: float, unit: str) -> tuple[float, str]:
    if unit != "s" or value >= 1:
        return 1, unit
    return (1e3, "ms") if value >= 1e-3 else (1e6, "µs")


def _amount(value: float, unit: str) -> str:
    factor, name = _scale(value, unit)
    return f"{three_figures(value * factor)} {name}" if unit else f"{value:.4f}"


def _range(spread: Spread, factor: float = 1) -> str:
    low, high = three_figures(spread.low * factor), three_figures(spread.high * factor)
    return f" ({low}–{high})" if low != high else ""


def three_figures(value: float) -> str:
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}"
