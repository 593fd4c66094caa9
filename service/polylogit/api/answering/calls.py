"""The one way from a request to its answer: read it as a matrix, decide, write the reply, and record."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from polylogit.api.answering.plain import Find
from polylogit.api.answering.reading import Call, Reading, read
from polylogit.api.headers import Answer
from polylogit.core.arrays import Matrix
from polylogit.core.decision.predictor import Answers
from polylogit.jobs.record_tasks import own_store
from polylogit.model.loaded import LoadedModel
from polylogit.model.reply import Count, counts_of
from polylogit.monitor.watch import watch_of
from polylogit.operations.deciding import record_now
from polylogit.record.entries import Decided, Entry, entries_of, keys_of, now, words_of
from polylogit.record.identity import ANONYMOUS, joined
from polylogit.settings import Settings


class Held(NamedTuple):
    """An answer that waits until its `parts` are recorded."""

    if_recorded: Answer
    otherwise: Callable[[], Answer]
    parts: int


def answer_alone(settings: Settings, call: Call, find: Find | None = None) -> tuple[Answer, list[Count], int]:
    """The answer, the decisions made, and how many parts could not be recorded.

    A worker process finds models in a store of its own.
    """
    reading = read(settings, find or own_store(settings).get, call)
    model = reading.model
    answers = model.decide(reading.scores)
    answer, unrecorded = _reply(reading, answers), 0
    if isinstance(answer, Held):
        unrecorded = record_now(settings, _decided([reading], reading.scores, answers))
        answer = answer.otherwise() if unrecorded else answer.if_recorded
    if reading.kept:
        watch_of(settings).observe(model, reading.scores, answers.decision, reading.identity.site)
        if find is None and not unrecorded:  # The worker process may be ended now.
            watch_of(settings).flush()
    return answer, counts_of(model, answers), unrecorded


def answer_together(
    settings: Settings, find: Find, calls: Sequence[Call]
) -> tuple[list[Answer | Held | None], list[Count], list[Entry]]:
    """The same, as one matrix for each model, and with what is still to be recorded.

    A call that fails gets None, and meets its error alone.
    """
    groups: dict[tuple[LoadedModel, bool], dict[int, Reading]] = {}
    for place, call in enumerate(calls):
        try:
            reading = read(settings, find, call)
        except Exception:
            continue
        groups.setdefault((reading.model, reading.kept), {})[place] = reading
    replies: list[Answer | Held | None] = [None] * len(calls)
    counts: list[Count] = []
    entries: list[Entry] = []
    for (model, kept), readings in groups.items():
        with suppress(Exception):
            group, sites = list(readings.values()), None
            scores, answers, shares = _decide_together(model, group)
            own = list(map(_reply, group, shares))
            if kept and [reading for reading in group if reading.identity is not ANONYMOUS]:
                decided = _decided(group, scores, answers)
                entries += list(entries_of(decided, now())) if decided.identity.id else []
                sites = decided.identity.site
            if kept:
                watch_of(settings).observe(model, scores, answers.decision, sites)
            counts += counts_of(model, answers)
            for place, reply in zip(readings, own, strict=True):
                replies[place] = reply
    return replies, counts, entries


def _decide_together(
    model: LoadedModel, readings: Sequence[Reading]
) -> tuple[Matrix, Answers, list[Answers]]:
    """All the scores, their answers, and each reading's share of those."""
    if len(readings) == 1:
        answers = model.decide(readings[0].scores)
        return readings[0].scores, answers, [answers]
    scores = np.concatenate([reading.scores for reading in readings], axis=1)
    answers, shares, own = model.decide(scores), [], slice(0)
    for reading in readings:
        own = slice(own.stop, own.stop + reading.scores.shape[1])
        shares.append(Answers(answers.decision[own], answers.probability[own], answers.reason[own]))
    return scores, answers, shares


def _reply(reading: Reading, answers: Answers) -> Answer | Held:
    """It is written first, so that no call is recorded and then fails."""
    if reading.identity.id is None:
        return reading.write(answers, None)
    if not reading.kept:
        return reading.write(answers, False)
    return Held(
        reading.write(answers, True), partial(reading.write, answers, False), reading.identity.identified
    )


def _decided(readings: Sequence[Reading], scores: Matrix, answers: Answers) -> Decided:
    model, counts = readings[0].model, [reading.scores.shape[1] for reading in readings]
    identity = joined([reading.identity for reading in readings], counts)
    words: dict[int, str] = {}
    keys: dict[int, bytes] = {}
    for reading, first in zip(readings, accumulate(counts, initial=0), strict=False) if identity.id else ():
        words |= words_of(model, reading.scores, reading.table, first)
        keys |= keys_of(reading.once, model, reading.scores, reading.identity, first)
    return Decided(model, scores, answers, identity, words, keys)
