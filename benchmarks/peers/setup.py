"""How a peer fits one data set. Plain data, so that it passes between environments."""

from typing import NamedTuple

LAMBDA = 1.0


class Setup(NamedTuple):
    degree: int
    solver: str
    tolerance: float
    order: str  # of the term matrix: "C" for row-major, "F" for column-major
    threads: int

    def __str__(self) -> str:
        return "glum" if self.solver == "glum" else f"scikit-learn {self.solver}"


class Tuning(NamedTuple):
    """The fastest set-ups that reach the optimum, and its cost."""

    fastest: Setup
    scikit_learn: Setup
    optimum: float
