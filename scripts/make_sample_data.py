"""Write the generated tester exports in data/. The same seed gives the same files."""

import csv
from pathlib import Path

import numpy as np

from polylogit.model.demo import chips

DATA = Path(__file__).parent.parent / "data"
LOT_SIZE = 50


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


if __name__ == "__main__":
    export("history.csv", 1000, seed=2, labelled=True)
    export("new_lot.csv", 200, seed=3, labelled=True)
    export("today.csv", 20, seed=4, labelled=False)
