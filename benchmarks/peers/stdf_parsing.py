"""pystdf, which is under the GPL and so runs only in the peers' environment."""

from collections.abc import Callable
from pathlib import Path

from pystdf import V4
from pystdf.IO import Parser


def parsing(path: Path) -> Callable[[], None]:
    """The bare parse: every record is decoded, and none is kept."""
    return lambda: _parse(path)


def results(path: Path) -> list[dict[int, float]]:
    """Each part's results by test number, in the order in which the parts end."""
    collector = _Collector()
    _parse(path, collector)
    return collector.parts


def _parse(path: Path, *sinks: object) -> None:
    with path.open("rb") as file:
        parser = Parser(inp=file)
        for sink in sinks:
            parser.addSink(sink)
        parser.parse()


class _Collector:
    def __init__(self) -> None:
        self.parts: list[dict[int, float]] = []
        self.testing: dict[int, dict[int, float]] = {}

    def after_send(self, _: Parser, record: tuple) -> None:
        kind, values = record
        fields = dict(zip(kind.fieldNames, values, strict=False))
        if kind is V4.ptr:
            self.testing.setdefault(fields["SITE_NUM"], {})[fields["TEST_NUM"]] = fields["RESULT"]
        elif kind is V4.prr:
            self.parts.append(self.testing.pop(fields["SITE_NUM"]))
