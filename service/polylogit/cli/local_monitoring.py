"""The client's methods for watching a line, on the models folder."""

from collections.abc import Sequence
from typing import Any

from polylogit.schemas.monitoring.comparison import Comparison
from polylogit.schemas.monitoring.line import Monitor
from polylogit.schemas.options import LabelOptions
from polylogit.store.store import Store
from polylogit.tables.shapes.files import with_verdicts


class LocalMonitoring:
    store: Store

    def monitor(self, model: str, features: Sequence[str] = ()) -> Monitor:
        from polylogit.monitor.report import monitor

        return monitor(self.store, model, features)

    def compare(
        self, model: str, scores: Any = None, *, with_: str | None = None, **options: Any
    ) -> Comparison:
        from polylogit.monitor.compare import compare_on, versions
        from polylogit.monitor.replay import compare_recorded

        models = versions(self.store, model, with_)
        if scores is None:
            return compare_recorded(self.store.settings, models, **options)
        scores = with_verdicts(scores, options.pop("verdicts", None))
        return compare_on(self.store, models, scores, None, LabelOptions.check(options))
