"""The demo: a model of generated chips, and a generated day of its line, on which one site drifts."""

import time

import numpy as np

from polylogit.core.decision.policy import ACCEPT
from polylogit.model.demo import CENTRE, FEATURES, PREFIX, SOURCE, SPREAD, are_good, chips
from polylogit.model.loaded import Batch
from polylogit.monitor.watch import watch_of
from polylogit.operations.operations import Operations
from polylogit.operations.record import add_outcomes
from polylogit.record.database import database_of
from polylogit.record.entries import Decided, Entry, entries_of
from polylogit.record.identity import Identity
from polylogit.record.messages import OutcomeRequest
from polylogit.record.writing import write
from polylogit.schemas.history import PublishOptions, WriteOptions
from polylogit.schemas.options import TrainOptions
from polylogit.store.store import Store

NAME = "demo"
LOTS, LOT_SIZE, SITES = 24, 200, 4  # a lot an hour
DRIFTING_SITE, DRIFT_FROM_LOT, DRIFT = 3, 16, 1.5 * SPREAD
AUDITED = 10  # one accepted part in this many gets an outcome


def add_demo(store: Store) -> None:
    operations, (scores, good) = Operations(store), chips()
    options = TrainOptions.check({"name": NAME, "features": FEATURES})
    model, policy = operations.learn(scores, good.astype(int), options, lambda _: None)
    operations.add_trained(model, policy, options, PublishOptions(), [SOURCE])
    # A database that someone has set up is a real line's.
    if store.settings.record and not store.settings.database_url:
        _add_traffic(store)


def _add_traffic(store: Store) -> None:
    model, watch, random = store.get(NAME), watch_of(store.settings), np.random.default_rng(2)
    sites = 1 + np.arange(LOT_SIZE) % SITES
    entries: list[Entry] = []
    outcomes = {}
    for lot in range(LOTS):
        scores = random.normal(CENTRE, SPREAD, (LOT_SIZE, len(FEATURES))).round(4)
        good = are_good(scores, random)
        if lot >= DRIFT_FROM_LOT:
            scores[sites == DRIFTING_SITE, 0] += DRIFT
        batch = Batch(np.ascontiguousarray(scores.round(4).T))
        answers, at = model.answers_for(batch), time.time() - 3600 * (LOTS - lot)
        ids = [f"{PREFIX}{lot * LOT_SIZE + part + 1:04}" for part in range(LOT_SIZE)]
        identity = Identity(id=[*ids], lot=[f"{PREFIX}{lot + 1}"] * LOT_SIZE, site=[*map(str, sites)])
        entries += entries_of(Decided(model, batch.scores, answers, identity), round(at * 1e6))
        watch.observe(model, batch.scores, answers.decision, identity.site, at)
        for part in np.flatnonzero(answers.decision == ACCEPT)[::AUDITED]:
            outcomes[ids[part]] = "good" if good[part] else "bad"
    write(database_of(store.settings), [entry._replace(generated=True) for entry in entries])
    watch.flush()
    request = OutcomeRequest.check({"id": list(outcomes), "labels": list(outcomes.values())})
    add_outcomes(store, NAME, None, request, WriteOptions(note="generated"))
