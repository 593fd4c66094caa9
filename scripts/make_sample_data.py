"""Write the generated tester exports in data/. The same seed gives the same files."""

import csv
import gzip
from pathlib import Path

import numpy as np
from stdf_writer import lot

from polylogit.model.demo import chips

DATA = Path(__file__).parent.parent / "data"
LOT_SIZE = 50
# Each test's name, low limit, high limit and unit.
TESTS = [
    ("vdd", 1.7, 1.9, "V"),
    ("idd", 0.028, 0.05, "A"),
    ("vref", 1.19, 1.21, "V"),
    ("leakage", -1e-6, 1e-6, "A"),
    ("frequency", 95e3, 105e3, "Hz"),
]


def export(name: str, count: int, seed: int, labelled: bool) -> None:
    scores, good = chips(count, seed)
    random = np.random.default_rng(seed)
    rows = []
    for number, ((first, second), passed) in enumerate(zip(scores, good, strict=True)):
        tests = [f"{1.8 + 0.1 * first:.4f}", f"{40 + 10 * second:.2f}"]
        if random.random() < 0.01:
            tests[random.integers(2)] = ""
        verdict = ["PASS" if passed else "FAIL"] * labelled
        rows.append([f"{seed:02}{number:05}", f"L{seed}{number // LOT_SIZE:02}", *tests, *verdict])
    with (DATA / name).open("w", newline="") as file:
        title, header = (
            ["Final test export (generated data)"],
            ["serial", "lot", "vdd", "idd", *["result"] * labelled],
        )
        csv.writer(file, lineterminator="\n").writerows([title, header, *rows])


def probe_log(name: str, side: int, seed: int) -> None:
    """A prober's log of one wafer. A row ends at the first test that it fails, whose number gives the bin."""
    random = np.random.default_rng(seed)
    tests, lows, highs, units = zip(*TESTS, strict=True)
    low, high, blank = np.array(lows), np.array(highs), [""] * 4
    rows = [["Wafer probe log (generated data)"], ["part_id", "X", "Y", "Bin", "T_TIME", *tests]]
    rows += [["Unit", *blank, *units], ["LSL", *blank, *lows], ["USL", *blank, *highs]]
    for die in range(side**2):
        deviations = 0.6 * random.normal() + 0.8 * random.normal(size=len(tests))
        scores = (low + high) / 2 + deviations * (high - low) / 5
        failed = np.flatnonzero((scores < low) | (scores > high))
        ran, code = (failed[0] + 1, failed[0] + 2) if len(failed) else (len(tests), 1)
        results = [f"{score:.6g}" for score in scores[:ran]]
        rows.append([die + 1, die % side, die // side, code, 12 * ran, *results, *[""] * (len(tests) - ran)])
    with (DATA / name).open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)


if __name__ == "__main__":
    export("history.csv", 1000, seed=2, labelled=True)
    export("new_lot.csv", 200, seed=3, labelled=True)
    export("today.csv", 20, seed=4, labelled=False)
    probe_log("probe.csv", side=30, seed=5)
    (DATA / "wafers.stdf.gz").write_bytes(gzip.compress(b"".join(lot(1800, TESTS, seed=1)), mtime=0))
