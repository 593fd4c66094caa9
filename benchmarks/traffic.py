"""What test stations send: a few generated lines with their models, and requests drawn from a seed."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import orjson
from scipy.special import expit

import polylogit
from benchmarks.peers.station_models import FOLDER

SITES = ["north", "south", "east", "west"]
FORMS = ("lists", "objects", "columns", "tensor")
SIZES = (1, 1, 2, 4, 8, 16)
TRAINING_ROWS = 4000
REQUESTS = 40  # different ones, which are sent in turn


@dataclass(frozen=True)
class Line:
    """With no `degree`, the model is piecewise."""

    scores: int
    degree: int | None
    category: bool = False

    @property
    def name(self) -> str:
        return f"line{self.scores}"

    def __str__(self) -> str:
        model = f"degree {self.degree}" if self.degree else "piecewise"
        return f"{self.scores} scores{' and a category' * self.category}, {model}"

    def parts(self, rows: int, random: np.random.Generator) -> tuple[dict[str, Any], np.ndarray]:
        """Columns of parts that fail outside the windows of the first few tests, and which are good."""
        scores = random.normal(size=(self.scores, rows)).round(4)
        good = random.random(rows) < expit(6 * (2.3 - np.abs(scores[:4] + 0.4))).prod(0)
        columns = {f"test{number}": row.tolist() for number, row in enumerate(scores)}
        return columns | ({"handler": random.choice(SITES, rows).tolist()} if self.category else {}), good

    def train(self, seed: int) -> polylogit.Model:
        fit = {"degree": self.degree, "lambda_": 1} if self.degree else {"basis": "piecewise"}
        return polylogit.train(*self.parts(TRAINING_ROWS, np.random.default_rng(seed)), **fit)


LINES = (Line(2, 6), Line(8, 2, True), Line(30, None), Line(100, None, True), Line(500, 1))


@dataclass(frozen=True)
class Case:
    """`stray` is the share of parts with a score far out of range, which go to review."""

    line: Line
    form: str
    parts: int = 1
    stray: float = 0.0
    explain: bool = False

    def __str__(self) -> str:
        notes = [f"{self.stray:.0%} stray"] * bool(self.stray) + ["explained"] * self.explain
        return ", ".join([f"{self.parts} as {self.form}", str(self.line), *notes])

    def columns(self, seed: int) -> Iterator[dict[str, Any]]:
        random = np.random.default_rng([seed, 1])
        for _ in range(REQUESTS):
            columns, _ = self.line.parts(self.parts, random)
            columns["test1"] = np.where(
                random.random(self.parts) < self.stray, 99.0, columns["test1"]
            ).tolist()
            yield columns


def draw_cases(count: int, seed: int) -> list[Case]:
    """Each line, form, size and share of strays comes up about equally often, in combinations by chance."""
    random = np.random.default_rng(seed)

    def dealt(choices: Any) -> list[Any]:
        return [choices[place % len(choices)] for place in random.permutation(count)]

    return list(map(Case, dealt(LINES), dealt(FORMS), dealt(SIZES), dealt((0.0, 0.1))))


def fields(case: Case, columns: dict[str, Any], model: polylogit.Model) -> dict[str, Any]:
    """A request's parts, in the case's form."""
    rows = [list(row) for row in zip(*columns.values(), strict=True)]
    if case.form == "tensor":
        return {
            "inputs": [
                {
                    "name": "scores",
                    "shape": [case.parts, len(columns)],
                    "datatype": "FP64",
                    "data": numbered(columns, model).ravel().tolist(),
                }
            ]
        }
    objects = [dict(zip(columns, row, strict=True)) for row in rows]
    return {"scores": {"flat": rows[0], "lists": rows, "objects": objects, "columns": columns}[case.form]}


def numbered(columns: dict[str, Any], model: polylogit.Model) -> np.ndarray:
    """[parts, features], with each level as its number."""
    levels = model.card.categories
    return np.array(
        [
            list(map(levels[name].index, cells)) if name in levels else cells
            for name, cells in columns.items()
        ],
        float,
    ).T


def export_for_peers(name: str, model: polylogit.Model, folder: Path) -> None:
    """The model's ONNX graph up to its sigmoid, so that the peers compute the probability and no checks."""
    exported = onnx.load_from_string(model.to_onnx())
    nodes = list(exported.graph.node)
    last_exp = max(place for place, node in enumerate(nodes) if node.op_type == "Exp")
    sigmoid = next(node for node in nodes[last_exp:] if node.op_type == "Div")
    inferred = onnx.shape_inference.infer_shapes(exported)
    (folder / FOLDER).mkdir(exist_ok=True)
    onnx.save(
        onnx.utils.Extractor(inferred).extract_model(["scores"], list(sigmoid.output)),
        folder / FOLDER / f"{name}.onnx",
    )
    (folder / FOLDER / f"{name}.json").write_bytes(orjson.dumps([model.card.features, model.card.categories]))
