"""Array expressions, recorded as ONNX operators. Only what the polynomial and the policy use is here."""

import math
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from onnx import NodeProto, TensorProto, helper, numpy_helper

from polylogit.core.features.transforms import Segments, Transform

_OPERATORS = {
    "add": "Add",
    "subtract": "Sub",
    "multiply": "Mul",
    "divide": "Div",
    "negative": "Neg",
    "exp": "Exp",
    "log": "Log",
    "maximum": "Max",
    "minimum": "Min",
    "matmul": "MatMul",
    "less": "Less",
    "less_equal": "LessOrEqual",
    "greater": "Greater",
    "equal": "Equal",
    "bitwise_and": "And",
    "bitwise_or": "Or",
    "invert": "Not",
    "isnan": "IsNaN",
}


class Graph:
    def __init__(self) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def name_of(self, value: Any) -> str:
        if isinstance(value, Traced):
            return value.name
        self.constants.append(numpy_helper.from_array(np.asarray(value), f"c{len(self.constants)}"))
        return self.constants[-1].name

    def add(
        self, operator: str, inputs: Sequence[Any], example: Any, name: str = "", **attributes: Any
    ) -> "Traced":
        name = name or f"v{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, list(map(self.name_of, inputs)), [name], **attributes))
        return Traced(self, name, np.asarray(example))

    def take(self, table: Any, places: "Traced") -> "Traced":
        """Look up whole numbers in a table."""
        table = table.astype(np.int64)
        return self.add("Gather", [table, places], table[places.example])


class Traced(NDArrayOperatorsMixin):
    """A value in the graph. `example` is the same value for one made-up part, and gives its type and rank."""

    def __init__(self, graph: Graph, name: str, example: Any) -> None:
        self.graph, self.name, self.example = graph, name, example
        self.dtype, self.shape = example.dtype, (*example.shape[:-1], math.inf)  # any number of parts

    def __getitem__(self, rows: Any) -> "Traced":
        if rows is None:
            return self.graph.add("Unsqueeze", [self, [0]], self.example[None])
        return self.graph.add(
            "Gather", [self, np.arange(len(self.example))[rows]], self.example[rows], axis=0
        )

    def take(self, rows: Any, axis: Literal[0]) -> "Traced":
        return self[rows]

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        """Reductions run over the first axis. Nothing is changed in place."""
        match ufunc.__name__, method:
            case "isfinite", _:
                return self.graph.add("Abs", [self], self.example) < np.inf
            case "not_equal", _:
                return ~(inputs[0] == inputs[1])
            case "add", "reduce":
                return self.graph.add(
                    "ReduceSum", [_alike([self, 0])[0], [0]], self.example.sum(0), keepdims=0
                )
            case "logical_or", "reduce":
                return np.add.reduce(inputs[0]) > 0
            case ("maximum" | "minimum") as name, "reduce":
                example = ufunc.reduce(self.example)
                return self.graph.add(f"Reduce{_OPERATORS[name]}", [self], example, axes=[0], keepdims=0)
            case name, "__call__" if name in _OPERATORS:
                return self.graph.add(_OPERATORS[name], _alike(inputs), ufunc(*map(_example, inputs)))
        raise NotImplementedError(f"{ufunc.__name__}.{method} has no ONNX operator here; add one.")

    def __array_function__(self, function: Any, types: Any, inputs: Any, options: Any) -> Any:
        match function.__name__, inputs:
            case "where", (condition, *choices):
                return self.graph.add(
                    "Where", [condition, *_alike(choices)], np.where(*map(_example, inputs))
                )
            case "concatenate", (parts,):
                example = np.concatenate(list(map(_example, parts)))
                return self.graph.add("Concat", _alike(parts), example, axis=0)
            case "ones_like", _:
                return _cast(np.isnan(self) | ~np.isnan(self), self.dtype)
            case "interp", (scores, knots, values):
                return Segments([Transform(knots, values)]).summed(scores)
            case "einsum", ("ij,ij->j", left, right):
                return np.add.reduce(left * right)
        return NotImplemented


def _example(value: Any) -> Any:
    return value.example if isinstance(value, Traced) else value


def _alike(values: Sequence[Any]) -> list[Any]:
    """ONNX promotes no types by itself."""
    kind = np.result_type(*map(_example, values))
    return [_cast(value, kind) if isinstance(value, Traced) else np.asarray(value, kind) for value in values]


def _cast(value: Any, kind: Any) -> Any:
    if value.dtype == kind:
        return value
    return value.graph.add(
        "Cast", [value], value.example.astype(kind), to=helper.np_dtype_to_tensor_dtype(kind)
    )
