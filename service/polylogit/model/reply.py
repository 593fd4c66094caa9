"""Answers as they are sent: JSON, or the user's own table with the decisions beside it."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from polylogit.core.arrays import UNREADABLE, Indices
from polylogit.core.decision.policy import DECISIONS
from polylogit.core.decision.predictor import Answers
from polylogit.model.loaded import Batch, LoadedModel
from polylogit.tables.table import Column, Table

# A model's name, a decision, a reason, and how many parts got them.
Count = tuple[str | None, str, str | None, int]
DECISION_WORDS = np.array(DECISIONS, object)  # These become JSON sooner than numpy's own strings do.
FEW_PARTS = 32  # Python counts these sooner than numpy does.


class Reply(NamedTuple):
    body: bytes
    counts: Sequence[Count]
    warnings: Sequence[str] = ()


def decide_table(model: LoadedModel, table: Table, explain: bool, csv: bool) -> Reply:
    batch = Batch(model.scores_in(table), table=table)
    answers = model.decide(batch.scores)
    return Reply(written(model, batch, answers, explain, csv), counts_of(model, answers), table.warnings)


def written(model: LoadedModel, batch: Batch, answers: Answers, explain: bool, csv: bool) -> bytes:
    if csv:
        return _as_csv(model, batch, answers, explain)
    return model.prediction(batch, answers, explain, DECISION_WORDS).to_json(explain)


def counts_of(model: LoadedModel, answers: Answers) -> list[Count]:
    if len(answers.decision) <= FEW_PARTS:
        pairs = dict(Counter(zip(answers.reason.tolist(), answers.decision.tolist(), strict=True)))
    else:
        tally = np.bincount(answers.reason * len(DECISIONS) + answers.decision)
        pairs = {divmod(pair, len(DECISIONS)): int(tally[pair]) for pair in tally.nonzero()[0].tolist()}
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
