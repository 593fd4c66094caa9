"""Observed parts as periods, held until the database takes them."""

import json
import logging
import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain, count

import numpy as np

from polylogit.core.arrays import Indices, Matrix, Vector
from polylogit.core.drift.periods import (
    CodedSites,
    Period,
    Site,
    compacted,
    most_sites,
    periods_of,
    site_codes,
)
from polylogit.errors import PolylogitError
from polylogit.model.loaded import LoadedModel
from polylogit.monitor import history
from polylogit.monitor.reference import Reference, reference_of
from polylogit.settings import Settings
from polylogit.store.store import Store

# A model, scores, decisions, sites and the time.
Observation = tuple[LoadedModel, Matrix, Indices, Sequence[Site] | None, float]
SCORES_AT_ONCE = 2**20
_log = logging.getLogger("polylogit.monitor")


class Stream:
    """One version's parts in one process. Each site's last part is kept, for the step to its next."""

    def __init__(self, reference: Reference) -> None:
        self.reference = reference
        self._last: dict[Site, Vector] = {}

    def periods(self, observations: Sequence[Observation]) -> list[Period]:
        _, matrices, decided, given, times = zip(*observations, strict=True)
        counts, before = list(map(len, decided)), list(self._last)
        scores = np.concatenate([*(last[:, None] for last in self._last.values()), *matrices], 1)
        sites, codes = self._sites([before, *given], [len(before), *counts], scores)
        met = _in_order_met(codes, len(sites))
        last, renumbered = np.zeros((2, len(sites)), np.intp)
        np.maximum.at(last, codes, np.arange(len(codes)))
        latest = sorted(met, key=last.__getitem__)[-most_sites(len(scores)) :]
        self._last = {sites[code]: scores[:, last[code]].copy() for code in latest}
        names, renumbered[met] = site_codes([sites[code] for code in met], len(scores))
        coded = names, renumbered[codes]
        decisions = np.concatenate([np.zeros(len(before), np.intp), *decided])
        each_time = np.repeat([0, *times], [len(before), *counts])
        return periods_of(self.reference.baseline, scores, decisions, coded, each_time, len(before))

    def _sites(
        self, given: Sequence[Sequence[Site] | None], counts: Sequence[int], scores: Matrix
    ) -> CodedSites:
        """Sites, of which some may be unused or repeated, and each part's. One may come only as a feature."""
        places: dict[Site, int] = defaultdict(count(1).__next__, {None: 0})
        codes, listed = np.zeros(scores.shape[1], np.intp), chain.from_iterable(filter(None, given))
        codes[np.repeat(list(map(bool, given)), counts)] = np.fromiter(
            map(places.__getitem__, listed), np.intp
        )
        sites = list(places)
        stored, feature = self.reference.stored, self.reference.site_feature
        if feature is not None:
            levels, level = stored.categories[stored.features[feature]], scores[feature]
            known = (level >= 0) & (level < len(levels)) & (codes == 0)
            codes[known] = len(sites) + level[known]
            sites += levels
        return sites, codes


def _in_order_met(codes: Indices, count: int) -> list[int]:
    """As `np.unique` could tell, but without sorting the parts."""
    first = np.full(count, len(codes))
    np.minimum.at(first, codes, np.arange(len(codes)))
    met: list[int] = first.argsort()[: np.count_nonzero(first < len(codes))].tolist()
    return met


class Gathering:
    def __init__(self, settings: Settings) -> None:
        self._store = Store(settings)
        self._stream = lru_cache(settings.cached_models)(self._new_stream)
        self._unwritten: dict[Reference, list[Period]] = {}
        self._lock = threading.Lock()

    def _new_stream(self, model: LoadedModel) -> Stream:
        return Stream(reference_of(self._store, model.stored))

    def add(self, observations: Sequence[Observation]) -> None:
        by_model: dict[LoadedModel, list[Observation]] = {}
        for observation in observations:
            by_model.setdefault(observation[0], []).append(observation)
        for model, own in by_model.items():
            try:
                stream = self._stream(model)
                new: list[Period] = []
                for batch in _batches(own):
                    new = compacted(stream.periods(batch) + new)
            except Exception as error:  # The parts have their answers, whatever happens here.
                _complain(model.id, error)
                continue
            with self._lock:
                self._unwritten[stream.reference] = compacted(new + self._unwritten.get(stream.reference, []))

    def write(self) -> bool:
        """Whether all is now in the database."""
        for reference in list(self._unwritten):
            with self._lock:
                periods = self._unwritten.pop(reference)
            try:
                if periods:
                    history.add(self._store.settings, reference, periods)
            except PolylogitError:
                with self._lock:
                    self._unwritten[reference] = self._unwritten.get(reference, []) + periods
                return False
            except Exception as error:
                _complain(f"{reference.stored.name}:{reference.stored.version}", error)
        return True


def _batches(observations: Sequence[Observation]) -> Iterator[list[Observation]]:
    """The same parts, in batches that are small enough to copy."""
    most, batch, rows = max(1, SCORES_AT_ONCE // len(observations[0][1])), [], 0
    for observation in observations:
        model, scores, decisions, sites, time = observation
        for start in range(0, len(decisions), most):
            own = slice(start, start + most)
            whole = len(decisions) <= most
            batch.append(
                observation if whole else (model, scores[:, own], decisions[own], sites and sites[own], time)
            )
            rows += min(most, len(decisions) - start)
            if rows >= most:
                yield batch
                batch, rows = [], 0
    if batch:
        yield batch


def _complain(model: str | None, error: Exception) -> None:
    """By the error's kind alone, since its message may quote scores."""
    _log.error(json.dumps({"event": "monitor_failed", "model": model, "error": type(error).__name__}))
