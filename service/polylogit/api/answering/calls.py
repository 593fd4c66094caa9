"""The one way from a request to its answer: read it as a matrix, decide, write the reply, and record."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np

from polylogit.api.answering.plain import Find
from polylogit.api.answering.reading import Call, Reading, read
from polylogit.api.headers import Answer
from polylogit.core.decision.policy import Answers
from polylogit.jobs.record_tasks import own_store
from polylogit.model.loaded import LoadedModel
from polylogit.model.reply import Count, Shares, counts_of
from polylogit.monitor.watch import Watch, watch_of
from polylogit.operations.deciding import record_now
from polylogit.record.entries import Decided, Entry, entries_of, now, words_of
from polylogit.record.identity import joined
from polylogit.record.layout import Words
from polylogit.settings import Settings


class Group:
    """Readings that have the same `kind`, decided as one matrix."""

    def __init__(self, readings: Sequence[Reading]) -> None:
        self._readings, first = readings, readings[0]
        self._model, self._kept, self._identified = first.kind
        self.needs_record = self._kept and self._identified
        each = [reading.batch.scores for reading in readings]
        counts = [scores.shape[1] for scores in each]
        self._rows = [slice(*ends) for ends in pairwise(accumulate(counts, initial=0))]
        self._scores = each[0] if len(each) == 1 else np.concatenate(each, axis=1)
        self._answers = self._model.decide(self._scores)
        self.identity = joined([reading.identity for reading in readings], counts)

    def replies(self, recorded: bool) -> list[Answer]:
        shares, told = Shares(self._model, self._answers), recorded if self._identified else None
        own = zip(self._readings, self._rows, strict=True)
        return [reading.write(shares, rows, told) for reading, rows in own]

    def decided(self) -> list[Decided]:
        """All as one, unless a request may come twice: then each is recorded, or left out, by itself."""
        model, own = self._model, list(zip(self._readings, self._rows, strict=True))
        if any(reading.once for reading in self._readings):
            shares = Shares(model, self._answers)
            return [_alone(model, reading, shares.answers(rows)) for reading, rows in own]
        words: dict[int, Words] = {}
        for reading, rows in own:
            if reading.batch.table is not None:
                words |= words_of(model, reading.batch.scores, reading.batch.table, rows.start)
        return [Decided(model, self._scores, self._answers, self.identity, words)]

    def entries(self) -> list[Entry]:
        return [entry for decided in self.decided() for entry in entries_of(decided, now())]

    def report(self, watch: Watch) -> list[Count]:
        """Show the parts to the monitor, and count their decisions."""
        if self._kept:
            watch.observe(self._model, self._scores, self._answers.decision, self.identity.site)
        return counts_of(self._model, self._answers)


def _alone(model: LoadedModel, reading: Reading, answers: Answers) -> Decided:
    scores, table = reading.batch.scores, reading.batch.table
    return Decided(model, scores, answers, reading.identity, words_of(model, scores, table), reading.once)


def answer_alone(settings: Settings, call: Call, find: Find | None = None) -> tuple[Answer, list[Count], int]:
    """The answer, the decisions made, and how many parts could not be recorded.

    A worker process finds models in a store of its own.
    """
    group = Group([read(settings, find or own_store(settings).get, call)])
    (answer,) = group.replies(group.needs_record)  # first, so that no call is recorded and then fails
    unrecorded = (
        sum(record_now(settings, decided) for decided in group.decided()) if group.needs_record else 0
    )
    if unrecorded:
        (answer,) = group.replies(recorded=False)
    return answer, group.report(watch_of(settings)), unrecorded
