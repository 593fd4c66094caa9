"""Answers as they are sent: JSON, or the user's own table with the decisions beside it."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import orjson

from polylogit.core.arrays import UNREADABLE, Indices, Matrix
from polylogit.core.decision.policy import ACCEPT, DECISIONS, REJECT
from polylogit.core.decision.predictor import Answers
from polylogit.model.model import Model
from polylogit.model.prediction import Prediction
from polylogit.tables.table import Column, Table

# A model's name, a decision, a reason, and how many parts got them.
Count = tuple[str | None, str, str | None, int]


class Reply(NamedTuple):
    body: bytes
    counts: Sequence[Count]
    warnings: Sequence[str] = ()


def decide_table(model: Model, table: Table, explain: bool, csv: bool) -> Reply:
    scores = model.scores_in(table)
    answers = model.predictor.decide(scores)
    if csv:
        body = _as_csv(model, table, scores, answers, explain)
    elif explain or table.from_file:
        body = model.prediction(table, scores, answers, explain).to_json(explain)
    else:
        decision, reason = json_list(DECISIONS, answers.decision), json_list(model.reasons, answers.reason)
        body = Prediction(model.id, decision, answers.probability, reason, warnings=table.warnings).to_json(
            False
        )
    return Reply(body, counts_of(model, answers), table.warnings)


def json_list(words: Any, codes: Indices) -> orjson.Fragment:
    items = memoryview(joined(lambda code: orjson.dumps(words[code]) + b",", codes))
    return orjson.Fragment(b"".join([b"[", items[:-1], b"]"]))


def joined(piece: Callable[[int], bytes], codes: Indices) -> bytes:
    """The piece of each code in turn. Decisions all have one size, and reasons come in long runs."""
    most = int(codes.max(initial=0))
    if most == 0:
        return piece(0) * len(codes)
    if most < len(DECISIONS) and len(set(map(len, few := list(map(piece, range(most + 1)))))) == 1:
        return np.array(few).take(codes).tobytes()
    piece = cache(piece)
    starts = np.flatnonzero(np.diff(codes, prepend=-1))
    runs = zip(codes[starts].tolist(), np.diff(starts, append=len(codes)).tolist(), strict=True)
    return b"".join([piece(code) * length for code, length in runs])


def counts_of(model: Model, answers: Answers) -> list[Count]:
    """Most parts have no reason, and counting those apart saves sorting through them all."""
    name, decision, reason = model.stored.name, answers.decision, answers.reason
    rows = (reason > 0).nonzero()[0]
    plain = np.delete(decision, rows) if len(rows) else decision
    rejected = int(np.count_nonzero(plain))
    counts: list[Count] = [
        (name, DECISIONS[ACCEPT], None, len(plain) - rejected),
        (name, DECISIONS[REJECT], None, rejected),
    ]
    others = np.bincount(reason[rows] * len(DECISIONS) + decision[rows])
    for pair in np.flatnonzero(others).tolist():
        why, code = divmod(pair, len(DECISIONS))
        counts.append((name, DECISIONS[code], model.reasons[why], int(others[pair])))
    return [count for count in counts if count[3]]


def _as_csv(model: Model, table: Table, scores: Matrix, decided: Answers, explain: bool) -> bytes:
    from polylogit.tables.decided import decided_csv

    decision, probability, reason = decided
    answers: dict[str, Any] = {
        "decision": _words("decision", DECISIONS, decision),
        "probability": probability,
        "reason": _words("reason", model.reasons[1:].tolist(), reason - 1),
        "model": model.id or "",
    }
    if explain:
        intervals, baselines, contributions = model.explainer.explain(scores, probability)
        for end, name in enumerate(("interval_low", "interval_high")):
            answers[name] = np.array([interval and interval[end] for interval in intervals], float)
        answers["baseline"] = np.array(baselines, float)
        for name in model.stored.features:
            answers[f"contribution:{name}"] = np.array([part and part[name] for part in contributions], float)
    return decided_csv(table, answers)


def _words(name: str, words: Any, codes: Indices) -> Column:
    return Column(name, np.broadcast_to(UNREADABLE, len(codes)), words, codes)
