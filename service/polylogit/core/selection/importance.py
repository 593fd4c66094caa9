"""How much each feature matters to a model."""

import numpy as np

from polylogit.core.arrays import Vector
from polylogit.core.dataset import Block
from polylogit.core.features.polynomial import Polynomial
from polylogit.core.loss import Pointwise
from polylogit.core.selection.leave_one_out import WORST_LOSS


def importance(polynomial: Polynomial, block: Block) -> Vector:
    """Each feature's share of the log-loss that is added when its contribution to the log-odds is shuffled
    among the parts (Breiman, 2001). The scores have no gaps. If nothing is added, the shares are equal.
    """
    terms = polynomial.expand(block.scores)
    used = polynomial.shares.any(1) | ~polynomial.shares.any()
    contributions = polynomial.shares[used] @ terms
    # Each part takes the contribution of one drawn by weight, so that a rare class stays rare.
    reach = np.cumsum(block.weights)
    donors = reach.searchsorted((np.arange(block.rows) * 0.6180339887498949 + 0.5) % 1 * reach[-1])
    changes = np.vstack([np.zeros(block.rows), contributions[:, donors] - contributions])
    log_odds = polynomial.coefficients @ terms + changes
    losses = np.fmin(Pointwise(log_odds, np.broadcast_to(block.signs, log_odds.shape)).loss, WORST_LOSS)
    added = np.zeros(len(block.scores))
    added[used] = np.maximum((losses[1:] - losses[0]) @ block.weights, 0)
    shares: Vector = added / added.sum() if added.any() else used / used.sum()
    return shares
