"""Which parts are the latest, if the rows are in the order of testing, and whether they do worse."""

import numpy as np

from polylogit.core.arrays import Mask
from polylogit.core.dataset import Block
from polylogit.core.selection.held_out import LATEST, HeldOut, Judged
from polylogit.core.selection.metrics import bounds

ENOUGH_BAD_PARTS = 30  # The latest are the last tenth if it holds so many, and otherwise the last fifth.
# A drift itself makes lots differ, so the design effect would hide it. It is ignored up to this many parts.
AS_INDEPENDENT = 200
WORSE_BY = 0.02, 1.25  # A rate must also be higher by this much, and this many times as high.


def clearly_worse(earlier: HeldOut, latest: HeldOut, decision: int, *thresholds: float) -> bool:
    """Whether more of the latest parts get this decision, by so much that the 95% bounds do not meet."""
    if not (earlier.effective and latest.effective):
        return False

    def rate(held: HeldOut) -> tuple[float, float, float]:
        shares = held.shares(*thresholds)
        share = shares[decision] / shares.sum()
        return share, *bounds(share, max(held.effective, min(shares.sum(), AS_INDEPENDENT)))

    (before, _, high), (now, low, _) = rate(earlier), rate(latest)
    return low > high and now > max(before + WORSE_BY[0], before * WORSE_BY[1])


def with_latest(judged: Judged, block: Block) -> Judged:
    return judged._replace(outcome=judged.outcome + LATEST * _latest(block))


def _latest(block: Block) -> Mask:
    rows = np.arange(block.rows)
    if _sorted_by_a_score(block):
        return rows < 0
    reach = np.cumsum(block.weights)
    tenth, fifth, half = np.searchsorted(reach, np.array([0.9, 0.8, 0.5]) * reach[-1], "right")
    start = tenth if np.count_nonzero(block.signs[tenth:] < 0) >= ENOUGH_BAD_PARTS else fifth
    if block.lots is not None:  # Go back to where that lot starts.
        starts = 1 + half + np.flatnonzero(np.diff(block.lots[half : start + 1]))
        start = starts[-1] if len(starts) else start
    latest: Mask = rows >= start
    return latest


def _sorted_by_a_score(block: Block) -> bool:
    """A setting that changed a few times over the run is no such score."""
    steps = np.diff(block.scores[:, :: 1 + block.rows // 200])
    rises, falls = np.count_nonzero(steps > 0, 1), np.count_nonzero(steps < 0, 1)
    return bool(((rises * falls == 0) & (rises + falls >= 10)).any())
