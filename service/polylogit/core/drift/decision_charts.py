"""The charts of each decision's share on each site, on the arcsine scale of Anscombe (1948)."""

from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri

from polylogit.core.arrays import Matrix
from polylogit.core.drift.tally import FEWEST
from polylogit.core.drift.windows import Chart, Windows

LEAST_ODDS = 2.0  # times the odds of a decision
FEWEST_BAD = 10  # Fewer say nothing of a site, rather than allowing it anything.


def against_training(windows: Windows, shares: Matrix) -> Chart:
    """`shares` is the least and the greatest share of each decision that training supports, as [2, 3]."""
    z, t = windows.quantiles(3, windows.baseline.lots - 1)
    low, high = _times_odds(shares[:, None], _site_odds(windows))
    counts = windows.latest(windows.decisions)
    effect, error = _beyond(counts, low, high), _error(counts)
    usual, lots = np.where(effect > 0, high, low), t * np.sqrt(windows.baseline.lot_yield)
    in_a_far_lot = ndtr(ndtri(usual) + np.sign(effect) * lots)
    limit = np.hypot(z * error, np.arcsin(np.sqrt(in_a_far_lot)) - np.arcsin(np.sqrt(usual)))
    return Chart("decisions", effect, error, limit, _beyond(windows.decisions, low, high))


def among_sites(windows: Windows) -> Chart:
    """Each site's decisions, against what the others' shares at the same times would have given it."""
    own, parts, odds = windows.decisions, windows.parts[..., None], _site_odds(windows)[:, None]
    others = own.sum(1, keepdims=True) - own
    beside = others.sum(2, keepdims=True) >= parts / 2
    shares = others / np.maximum(others.sum(2, keepdims=True), 1)
    counts, expected = windows.latest(own * beside), windows.latest(shares * parts * beside)
    effect = _beyond(counts, *_times_odds(expected / expected.sum(2, keepdims=True), odds))
    error = np.hypot(_error(counts), _error(windows.latest(others * beside)))
    limit, course = windows.quantiles(3, 1)[0] * error, _beyond(own, *_times_odds(shares, odds))
    return Chart("decisions", effect, error, limit, course, among_sites=True)


def _site_odds(windows: Windows) -> Matrix:
    """[2, sites, 1]: the least and the most by which a site may multiply the odds of a decision."""
    shares, trained = windows.baseline.bad_share, windows.trained
    others = (shares.sum() - shares) / (len(shares) - 1) if len(shares) > 1 else shares
    ratio = np.where(trained >= 0, (shares / others)[trained], 1)[:, None]
    bad = np.maximum(shares * windows.baseline.site_readings.max(1), FEWEST_BAD)
    doubt = np.exp(2 / np.sqrt(bad.mean())) if len(shares) > 1 else 1  # two standard errors of that ratio
    most = np.maximum(ratio, 1 / ratio) * doubt * LEAST_ODDS
    return np.array([1 / most, most])


def _times_odds(share: Any, factor: Any) -> Any:
    return share * factor / (1 - share + share * factor)


def _beyond(counts: Matrix, low: Any, high: Any) -> Any:
    """How far the shares lie outside a range."""
    parts = counts.sum(-1, keepdims=True)
    angle, low, high = (
        np.arcsin(np.sqrt((some + 3 / 8) / (parts + 3 / 4))) for some in (counts, low * parts, high * parts)
    )
    return np.where(parts > 0, angle - angle.clip(low, high), np.nan)


def _error(counts: Matrix) -> Any:
    parts = counts.sum(-1, keepdims=True)
    return np.where(parts >= FEWEST, 0.5 / np.sqrt(parts), np.nan) * np.ones_like(counts)
