"""Parts to learn from: generated from a known model, or read from the public sets."""

import os
from dataclasses import dataclass
from math import comb
from pathlib import Path

import numpy as np
import polars as pl
from scipy.optimize import brentq
from scipy.special import expit

LOG_ODDS_SPREAD = 3.0  # a useful but imperfect test: about one part in six is misjudged at an even yield
PILOT_ROWS = 20_000
PUBLIC_SETS = (
    "ex2data2.txt",
    "ex2data1.txt",
    "esl_mixture.csv",
    "phoneme.csv",
    "pima-indians-diabetes.csv",
    "haberman.csv",
    "banknote_authentication.csv",
    "mammography.csv",
)


@dataclass(frozen=True, slots=True)
class Shape:
    rows: int
    features: int
    degree: int
    traits: tuple[str, ...] = ()

    def __str__(self) -> str:
        return ", ".join([f"{self.rows:,} × {self.features}", f"degree {self.degree}", *self.traits])


@dataclass(frozen=True, slots=True)
class Parts:
    scores: np.ndarray
    labels: np.ndarray

    def frame(self) -> pl.DataFrame:
        """Columns x1, x2, … and `passed`."""
        names = [f"x{number + 1}" for number in range(self.scores.shape[1])]
        return pl.DataFrame(self.scores, schema=names, orient="row").with_columns(passed=self.labels)


def fresh_shapes(seed: int) -> list[Shape]:
    """Six shapes of at most 300 terms, whose term matrices hold from 300,000 to 10 million numbers."""
    random = np.random.default_rng(seed)
    awkward = ("correlated", "badly scaled", "1% bad")
    shapes = []
    for traits in [(), ("skewed",), *((trait,) for trait in awkward), awkward]:
        degree = int(random.integers(1, 7))
        features = int(random.choice([n for n in range(2, 61) if comb(n + degree, degree) <= 301]))
        rows = 10 ** random.uniform(5.5, 7) / comb(features + degree, degree)
        shapes.append(Shape(max(5_000, int(round(rows, -3))), features, degree, traits))
    return shapes


def generate(shape: Shape, seed: int, lot: int = 0) -> Parts:
    """Parts whose labels are drawn from a random model. Lots of one shape and seed share that model.

    The true log-odds are linear at degree 1. Above it they gain a bowl, since good parts lie near the
    nominal scores, and a wave, so that no polynomial is exactly right.
    """
    count = shape.features
    truth = np.random.default_rng([seed, count, shape.degree])
    slope, wave = truth.normal(size=(2, count)) / np.sqrt(count)
    bowl = truth.normal(size=(count, min(count, 4))) / np.sqrt(count)
    units, offsets = 10 ** truth.uniform(-6, 6, count), truth.uniform(-1000, 1000, count)

    def draw(random: np.random.Generator, rows: int) -> tuple[np.ndarray, np.ndarray]:
        scores = random.normal(size=(rows, count))
        if "correlated" in shape.traits:  # 0.9 between any two scores
            scores = np.sqrt(0.1) * scores + np.sqrt(0.9) * random.normal(size=(rows, 1))
        if "skewed" in shape.traits:
            scores = np.expm1(0.4 * scores) / 0.4
        merit = scores @ slope
        if shape.degree > 1:
            merit += np.sin(2 * scores @ wave) - 0.5 * np.square(scores @ bowl).sum(axis=1)
        return scores.round(6), merit

    _, pilot = draw(truth, PILOT_ROWS)
    gain = LOG_ODDS_SPREAD / pilot.std()
    good_share = 0.99 if "1% bad" in shape.traits else 0.6
    intercept = brentq(lambda shift: expit(gain * pilot + shift).mean() - good_share, -200, 200)

    random = np.random.default_rng([seed, count, shape.degree, shape.rows, lot])
    scores, merit = draw(random, shape.rows)
    labels = (random.random(shape.rows) < expit(gain * merit + intercept)).astype(np.int64)
    return Parts((scores + offsets) * units if "badly scaled" in shape.traits else scores, labels)


def public_sets() -> dict[str, Parts]:
    """The sets in the folder that POLYLOGIT_REFERENCE_DATA names; none without it."""
    folder = os.environ.get("POLYLOGIT_REFERENCE_DATA")
    return {Path(name).stem: _read(Path(folder, name)) for name in PUBLIC_SETS} if folder else {}


def _read(path: Path) -> Parts:
    """The last column is the label. Log-loss does not care which of its two values is called 1."""
    lines = path.read_text().replace("'", "").splitlines()
    cells = np.loadtxt(lines, delimiter=",", skiprows=int(lines[0][0].isalpha()))
    return Parts(cells[:, :-1], (cells[:, -1] == cells[:, -1].max()).astype(np.int64))
