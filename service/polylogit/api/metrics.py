"""Prometheus metrics. Label sets are bounded, since several workers cannot drop a label."""

import os
import threading
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache

import prometheus_client as prometheus
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from polylogit.errors import PolylogitError
from polylogit.jobs.records import Records
from polylogit.model.reply import Count
from polylogit.monitor.watch import watch_of
from polylogit.store.store import Store

MOST_MODELS = 200
OTHER_MODELS = "(other)"
BUCKETS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.5, 2.5, 10, 60)
ALARM_KINDS = ("shift", "spread", "stuck", "decisions")
ALARM_SECONDS = 4  # A database that hangs must not fail the whole scrape.
SHARED_FOLDER = "PROMETHEUS_MULTIPROC_DIR"


class Metrics:
    def __init__(self, store: Store) -> None:
        own = prometheus.CollectorRegistry()
        self._decisions = prometheus.Counter(
            "polylogit_decisions", "Parts decided.", ["model", "decision", "reason"], registry=own
        )
        seconds = prometheus.Histogram(
            "polylogit_request_seconds", "Time to answer.", ["route", "status"], registry=own, buckets=BUCKETS
        )
        self._jobs = prometheus.Counter("polylogit_jobs", "Trainings that ended.", ["state"], registry=own)
        for state in ("succeeded", "failed", "cancelled"):
            self._jobs.labels(state)  # An alert on an increase misses the first of a series that was absent.
        self.unrecorded = prometheus.Counter(
            "polylogit_unrecorded_parts", "Parts with an id that the record lacks.", registry=own
        ).inc
        self._registry = own
        if SHARED_FOLDER in os.environ:
            self._registry = prometheus.CollectorRegistry()
            MultiProcessCollector(self._registry)  # type: ignore[no-untyped-call]
        self._registry.register(_OpenJobs(Records(store.settings)))
        self._registry.register(_Alarms(store))
        self.timer = cache(seconds.labels)
        self._models: set[str] = set()
        self._counters: dict[tuple[str | None, str, str | None], prometheus.Counter] = {}

    def count(self, counts: Iterable[Count]) -> None:
        for name, decision, reason, parts in counts:
            self._counter(name, decision, reason).inc(parts)

    def _counter(self, name: str | None, decision: str, reason: str | None) -> prometheus.Counter:
        key = name, decision, reason and reason.partition(":")[0]
        if (counter := self._counters.get(key)) is None:
            if name and len(self._models) < MOST_MODELS:
                self._models.add(name)
            known = name in self._models
            counter = self._decisions.labels(name if known else OTHER_MODELS, decision, key[2] or "none")
            if known:
                self._counters[key] = counter
        return counter

    def job_ended(self, state: str) -> None:
        self._jobs.labels(state).inc()

    def text(self) -> bytes:
        return prometheus.generate_latest(self._registry)


class _OpenJobs(Collector):
    def __init__(self, records: Records) -> None:
        self._records = records

    def collect(self) -> Iterator[GaugeMetricFamily]:
        gauge = GaugeMetricFamily("polylogit_open_jobs", "Trainings waiting or running.", labels=["state"])
        states = Counter(job.state for job in self._records.unfinished())
        gauge.add_metric(["queued"], states["queued"])
        gauge.add_metric(["running"], states["running"])
        yield gauge


class _Alarms(Collector):
    """Read from the database, so every worker and replica gives the same. No feature or site is a label."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def collect(self) -> Iterator[GaugeMetricFamily]:
        from polylogit.monitor.report import alarm_counts

        found: list[dict[str, Counter[str]]] = []

        def look() -> None:
            with suppress(PolylogitError):
                found.append(alarm_counts(self._store, MOST_MODELS))

        looking = threading.Thread(target=look, daemon=True)
        looking.start()
        looking.join(ALARM_SECONDS)
        alarms = GaugeMetricFamily("polylogit_alarms", "The monitor's alarms.", labels=["model", "kind"])
        for name, counts in found[0].items() if found else ():
            for kind in ALARM_KINDS:
                alarms.add_metric([name, kind], counts[kind])
        up = bool(found) and not watch_of(self._store.settings).failing
        yield GaugeMetricFamily("polylogit_monitor_up", "Whether the monitor can read and write.", int(up))
        yield alarms
