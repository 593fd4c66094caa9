"""Time polylogit beside its peers, or write the latest results into the docs."""

import argparse
import signal
import sys
import traceback
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from benchmarks import records
from benchmarks.environments import HOME
from benchmarks.memory import warm_allocator
from benchmarks.remote import remote
from benchmarks.report import write_report
from benchmarks.run import Run

SUITES = (
    "training",
    "auto",
    "trees",
    "predict",
    "stations",
    "serving",
    "http-training",
    "commands",
    "stdf",
    "record",
    "cluster",
    "standalone",
)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--quick", action="store_true", help="small data and few rounds")
    parser.add_argument("--seed", type=int, default=0, help="draws the data, shapes and requests")
    parser.add_argument(
        "--only", nargs="+", choices=SUITES, default=SUITES, metavar="SUITE", help=", ".join(SUITES)
    )
    parser.add_argument("--report", action="store_true", help="measure nothing; update docs/performance.md")
    options = parser.parse_args()
    if options.report:
        kept = [records.load(suite) for suite in SUITES if records.path(suite).exists()]
        if not kept:
            parser.error("there are no results yet; run the benchmarks first")
        print(f"Wrote {', '.join(record.suite for record in kept)} to {write_report(kept)}")
        return 0

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the servers are stopped too
    warm_allocator()
    HOME.mkdir(exist_ok=True)
    failed = [suite for suite in options.only if not _run_suite(suite, options.quick, options.seed)]
    if failed:
        print(f"\nFailed: {', '.join(failed)}", file=sys.stderr)
    return 1 if failed else 0


def _run_suite(suite: str, quick: bool, seed: int) -> bool:
    """Print the rows as they come, and keep them if the suite reaches its end."""
    module = import_module(f"benchmarks.suites.{suite.replace('-', '_')}")
    print(f"\n{suite}: {module.__doc__}", flush=True)
    records.path(suite).unlink(missing_ok=True)
    start, rows = perf_counter(), []
    with TemporaryDirectory(prefix=f"{suite}-", dir=HOME) as folder, remote() as peer:
        run = Run(quick, seed, Path(folder), peer)
        try:
            for row in module.measure(run):
                case, ours, peers, ratio, target, result = row.cells()
                print(f"  {case:66} {ours:>22} {ratio:>22} {target:>10} {result:6}  {peers}", flush=True)
                rows.append(row)
        except Exception:
            traceback.print_exc()  # and on to the next suite
            return False
    records.save(suite, run, rows)
    print(f"  ({perf_counter() - start:.0f} s)")
    return True


if __name__ == "__main__":
    sys.exit(main())
