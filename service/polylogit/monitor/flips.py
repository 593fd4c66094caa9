"""Two versions' answers for the same parts, added up batch by batch."""

from collections.abc import Callable, Sequence
from itertools import permutations
from typing import Any

import numpy as np

from polylogit.core.arrays import Indices
from polylogit.core.decision.policy import ACCEPT, DECISIONS, REJECT, Answers
from polylogit.model.loaded import LoadedModel
from polylogit.schemas.monitoring.comparison import MOST_FLIPPED, Comparison, Flip, Side, Verdict
from polylogit.schemas.validation import Rate

BAD, GOOD, UNKNOWN = range(3)
OUTCOMES = ("bad", "good", None)
Rates = tuple[Rate | None, Rate | None]  # escapes and overkill


class Flips:
    """`models` is the version before, then the one after. `counts` is by outcome and their two decisions."""

    def __init__(self, models: Sequence[LoadedModel]) -> None:
        self.models, self.counts = models, np.zeros((3, 3, 3), np.int64)
        self._flipped: list[tuple[int, Flip]] = []

    def add(
        self, answers: Sequence[Answers], outcomes: Indices, tags: Callable[[int], dict[str, Any]]
    ) -> None:
        """`tags` says which part a row is."""
        before, after = (own.decision for own in answers)
        self.counts += np.bincount(outcomes * 9 + before * 3 + after, minlength=27).reshape(3, 3, 3)
        # New escapes come first, then other new accepts, and then flips whose right answer is known.
        rank = 3 * (after != ACCEPT) + outcomes
        worst = self._flipped[-1][0] if len(self._flipped) == MOST_FLIPPED else np.inf
        rows = np.flatnonzero((before != after) & (rank < worst))
        for row in rows[np.argsort(rank[rows], kind="stable")][:MOST_FLIPPED].tolist():
            old, new = (_verdict(model, own, row) for model, own in zip(self.models, answers, strict=True))
            flip = {"before": old, "after": new, "outcome": OUTCOMES[outcomes[row]]}
            self._flipped.append((int(rank[row]), Flip.check(flip | tags(row))))
        self._flipped = sorted(self._flipped, key=lambda ranked: ranked[0])[:MOST_FLIPPED]

    def comparison(self, rates: Sequence[Rates] | None, warnings: Sequence[str]) -> Comparison:
        pairs, verdicts = self.counts.sum(0), int(self.counts[:UNKNOWN].sum())
        before, after = (
            Side(
                model=model.id or "",
                decisions=dict(zip(DECISIONS, counts.sum(0).tolist(), strict=True)),
                escapes=int(counts[BAD, ACCEPT]) if verdicts else None,
                overkill=int(counts[GOOD, REJECT]) if verdicts else None,
                escape_rate=escapes,
                overkill_rate=overkill,
            )
            for model, counts, (escapes, overkill) in zip(
                self.models,
                (self.counts.sum(2), self.counts.sum(1)),
                rates or [(None, None)] * 2,
                strict=True,
            )
        )
        same = [f"Both versions are {after.model}; name the candidate, or another version as `with`."]
        return Comparison(
            before=before,
            after=after,
            parts=int(pairs.sum()),
            verdicts=verdicts,
            flips={
                f"{DECISIONS[a]}_to_{DECISIONS[b]}": int(pairs[a, b]) for a, b in permutations(range(3), 2)
            },
            flipped=[flip for _, flip in self._flipped],
            warnings=[*same * (before.model == after.model), *warnings],
        )


def _verdict(model: LoadedModel, answers: Answers, row: int) -> Verdict:
    decision, probability, reason = (field[row].item() for field in answers)
    known = probability if probability == probability else None
    return Verdict.check(
        {"decision": DECISIONS[decision], "probability": known, "reason": model.reasons[reason]}
    )
