"""Answers as they are sent: JSON, or the user's own table with the decisions beside it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from polylogit.core.arrays import UNREADABLE, Indices
from polylogit.core.decision.policy import DECISIONS, Answers
from polylogit.model.loaded import Batch, LoadedModel
from polylogit.model.prediction import Prediction, few_of
from polylogit.tables.table import Column

# A model's name, a decision, a reason, and how many parts got them.
Count = tuple[str | None, str, str | None, int]
DECISION_WORDS = np.array(DECISIONS, object)  # These become JSON sooner than numpy's own strings do.
FEW_PARTS = 32  # Python counts these sooner than numpy does.


class Reply(NamedTuple):
    body: bytes
    counts: Sequence[Count]
    warnings: Sequence[str] = ()
    recorded: bool | None = None

    @property
    def decisions(self) -> dict[str, int]:
        return {name: sum(count[3] for count in self.counts if count[1] == name) for name in DECISIONS}


def joined_reply(replies: Sequence[Reply], csv: bool) -> Reply:
    """The replies for the pieces of large files, as one."""
    first, *later = replies
    if not later:
        return first
    warnings = few_of([warning for reply in replies for warning in reply.warnings])
    told = [reply.recorded for reply in replies if reply.recorded is not None]
    recorded = all(told) if told else None
    if csv:
        body = b"".join([first.body, *(memoryview(one.body)[one.body.index(b"\n") + 1 :] for one in later)])
    else:
        whole = Prediction.joined([Prediction.from_json(reply.body) for reply in replies])
        body = replace(whole, recorded=recorded).to_json(whole.baseline is not None)
    return Reply(body, [count for reply in replies for count in reply.counts], warnings, recorded)


def written(
    model: LoadedModel,
    batch: Batch,
    answers: Answers,
    explain: bool,
    csv: bool,
    id: str | list[str | None] | None = None,
    recorded: bool | None = None,
) -> bytes:
    if csv:
        return _as_csv(model, batch, answers, explain)
    prediction = model.prediction(batch, answers, explain, DECISION_WORDS)
    prediction.id, prediction.recorded = id, recorded
    return prediction.to_json(explain)


class Shares:
    """The answers for several requests, from which each takes its own rows."""

    def __init__(self, model: LoadedModel, answers: Answers) -> None:
        self.model, self._answers = model, answers
        self._lists: tuple[Any, ...] = ()

    def answers(self, own: slice) -> Answers:
        decision, probability, reason = self._answers
        return Answers(decision[own], probability[own], reason[own])

    def listed(self, own: slice | int) -> tuple[Any, Any, Any]:
        """The same in words, as lists, which are cut and written far sooner than small arrays."""
        if not self._lists:
            decision, probability, reason = self._answers
            words = DECISION_WORDS.take(decision), probability, self.model.reasons.take(reason)
            self._lists = tuple([array.tolist() for array in words])
        decisions, probabilities, reasons = self._lists
        return decisions[own], probabilities[own], reasons[own]


def counts_of(model: LoadedModel, answers: Answers) -> list[Count]:
    pairs: dict[tuple[int, int], int] = {}
    if len(answers.decision) <= FEW_PARTS:
        for pair in zip(answers.reason.tolist(), answers.decision.tolist(), strict=True):
            pairs[pair] = pairs.get(pair, 0) + 1
    else:
        tally = np.bincount(answers.reason * len(DECISIONS) + answers.decision)
        pairs = {divmod(cell, len(DECISIONS)): int(tally[cell]) for cell in tally.nonzero()[0].tolist()}
    name = model.stored.name
    return [(name, DECISIONS[code], model.reasons[why], parts) for (why, code), parts in pairs.items()]


def _as_csv(model: LoadedModel, batch: Batch, decided: Answers, explain: bool) -> bytes:
    from polylogit.tables.decided import decided_csv

    assert batch.table is not None
    decision, probability, reason = decided
    answers: dict[str, Any] = {
        "decision": _words("decision", DECISIONS, decision),
        "probability": probability,
        "reason": _words("reason", model.reasons[1:].tolist(), reason - 1),
        "model": model.id or "",
    }
    if explain:
        intervals, baselines, contributions = model.explainer.explain(batch.scores, probability)
        for end, name in enumerate(("interval_low", "interval_high")):
            answers[name] = np.array([interval and interval[end] for interval in intervals], float)
        answers["baseline"] = np.array(baselines, float)
        for name in model.stored.features:
            answers[f"contribution:{name}"] = np.array([part and part[name] for part in contributions], float)
    return decided_csv(batch.table, answers)


def _words(name: str, words: Any, codes: Indices) -> Column:
    return Column(name, np.broadcast_to(UNREADABLE, len(codes)), words, codes)
