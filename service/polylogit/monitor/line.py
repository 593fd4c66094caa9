"""A version's line as it stands: its periods, their windows and the alarms."""

from datetime import UTC, datetime
from functools import cached_property
from typing import Any

import numpy as np

from polylogit.core.decision.policy import DECISIONS
from polylogit.core.drift.periods import Period, Site, stacked
from polylogit.core.drift.signals import Signal, signals_of
from polylogit.core.drift.tally import FARTHEST, READINGS, STANDARD
from polylogit.core.drift.windows import Windows
from polylogit.monitor.reference import Reference
from polylogit.schemas.monitoring.line import Alarm
from polylogit.summary import percent


def time_of(seconds: float) -> datetime:
    return datetime.fromtimestamp(round(seconds, 3), UTC)


def _naturally(site: Site) -> tuple[int, str]:
    """Site 2 before site 10."""
    return len(site or ""), site or ""


class Line:
    """`periods` has the newest first, and at least one."""

    def __init__(self, reference: Reference, periods: list[Period]) -> None:
        self.reference, self.periods, self.baseline = reference, periods, reference.baseline
        sites, sums, decisions = stacked(periods)
        order = sorted(range(len(sites)), key=lambda place: _naturally(sites[place]))
        self.sites = [sites[place] for place in order]
        self.windows = Windows(
            self.baseline, sums[:, order], decisions[:, order], reference.rows_of(self.sites)
        )

    @cached_property
    def signals(self) -> list[Signal]:
        reference = self.reference
        return signals_of(self.windows, reference.watched, reference.shares, reference.learnt is not None)

    def in_units(self, standard: Any, feature: Any = slice(None)) -> Any:
        return self.baseline.median[feature] + self.baseline.scale[feature] * standard

    def alarm(self, signal: Signal) -> Alarm:
        of_decisions = signal.kind == "decisions"
        fields = {
            "kind": signal.kind,
            "feature": None if of_decisions else self.reference.stored.features[signal.column],
            "decision": DECISIONS[signal.column] if of_decisions else None,
            "site": None if signal.site is None else self.sites[signal.site],
            "direction": None if signal.kind == "stuck" else "up" if signal.rises else "down",
            "since": time_of(self.periods[signal.since].start),
        }
        return Alarm.check(fields | {"message": self._sentence(signal)})

    def _sentence(self, signal: Signal) -> str:
        own = (
            np.arange(len(self.sites)) == signal.site
            if signal.site is not None
            else np.ones(len(self.sites), bool)
        )
        if signal.site is None:
            where = " across the sites"
        elif self.sites[signal.site] is not None:
            where = f" on site {self.sites[signal.site]}"
        else:
            where = " on the parts without a site" * (len(self.sites) > 1)
        if signal.kind == "decisions":
            return self._of_decisions(signal, own, where)
        name = self.reference.stored.features[signal.column]
        if signal.kind == "stuck":
            return f"{name} is stuck{where}: part after part gets the same reading."
        if signal.kind == "spread":
            return f"{name} varies {'more' if signal.rises else 'less'}{where} than in training."
        return f"{name} reads {'high' if signal.rises else 'low'}{where}: {self._levels(signal, own)}."

    def _levels(self, signal: Signal, own: Any) -> str:
        feature, base, stored = signal.column, self.baseline, self.reference.stored
        sums = self.windows.sums[: signal.since + 1, :, :, feature].sum(0, np.float64)
        deviation, trained = base.deviation[feature], self.windows.trained
        offsets = np.where(trained >= 0, base.site_offset[trained, feature], 0) * deviation
        readings = sums[:, READINGS]
        mean, offset, others = (
            values[sites].sum() / max(1, readings[sites].sum())
            for values, sites in (
                (sums[:, STANDARD], own),
                (readings * offsets, own),
                (sums[:, STANDARD] - readings * offsets, ~own),
            )
        )
        usual = offset + (others if signal.among_sites else base.mean[feature])
        now, then = self.in_units(mean, feature), self.in_units(usual, feature)
        # Enough digits to tell the two apart.
        digits = int(np.clip(2 + np.log10(max(abs(then), 1e-300) / max(abs(now - then), 1e-300)), 3, 12))
        unit = f" {stored.units.get(stored.features[feature], '')}".rstrip()
        source = "the other sites" if signal.among_sites else "training"
        expected = f"the {then:.{digits}g}{unit} expected from {source}"
        if abs(mean) > FARTHEST - 1 or deviation < 0.1:  # The sums do not say how far.
            return f"far from {expected}"
        apart = abs(mean - usual) / deviation
        return f"{now:.{digits}g}{unit} on average, {apart:.1f} deviations from {expected}"

    def _of_decisions(self, signal: Signal, own: Any, where: str) -> str:
        counts, expected = self.windows.decisions[: signal.since + 1].sum(0), self.reference.expected
        share, others = (
            counts[sites, signal.column].sum() / max(1, counts[sites].sum()) for sites in (own, ~own)
        )
        if signal.among_sites or expected is None:
            beside = f"{percent(others)} on the other sites"
        else:
            beside = f"{percent(expected[signal.column])} in validation"
        fate = "go to review" if DECISIONS[signal.column] == "review" else "are rejected"
        return (
            f"{'More' if signal.rises else 'Fewer'} parts {fate}{where}: {percent(share)}, against {beside}."
        )
