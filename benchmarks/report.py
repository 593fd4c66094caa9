"""The results as Markdown, between the two markers in docs/performance.md."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from benchmarks.chart import draw
from benchmarks.environments import ROOT
from benchmarks.records import Record
from benchmarks.results import HEADINGS, Row

PAGE = ROOT / "docs" / "performance.md"
CHART = "images/performance.svg"
START, END = "<!-- results: start -->", "<!-- results: end -->"


def write_report(records: Sequence[Record]) -> Path:
    before, rest = PAGE.read_text().split(START)
    _, after = rest.split(END)
    PAGE.write_text("\n\n".join([before + START, *_sections(records), END + after]))
    return PAGE


def _sections(records: Sequence[Record]) -> Iterator[str]:
    rows = [row for record in records for row in record.rows]
    if charted := [row for row in rows if row.charted]:
        draw(charted, PAGE.parent / CHART)
        yield f"![Each headline ratio beside its target]({CHART})"
    yield "\n".join(_conditions(records))
    yield "### Missed targets and lost cases"
    behind = [row for row in rows if _behind(row)]
    yield _table(row.cells() for row in behind) if behind else "None."
    yield "### All results"
    yield _table(
        cells for record in records for cells in [(f"**{record.suite}**",), *map(Row.cells, record.rows)]
    )


def _behind(row: Row) -> bool:
    return row.met is False or (row.ratio is not None and row.ratio.median < 1)


def _conditions(records: Sequence[Record]) -> Iterator[str]:
    """One line for each condition, naming the suites only where they differ in it."""
    for name in records[0].conditions:
        suites = defaultdict(list)
        for record in records:
            suites[record.conditions[name]].append(record.suite)
        for value, which in suites.items():
            scope = f" ({', '.join(which)})" if len(suites) > 1 else ""
            yield f"- **{name}**{scope}: {value}"


def _table(rows: Iterable[Sequence[str]]) -> str:
    lines = [HEADINGS, ["---"] * len(HEADINGS), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
