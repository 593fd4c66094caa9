"""The whole decision as an ONNX graph, traced from the code that the service runs."""

import json
import operator
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from polylogit.core.arrays import Precision
from polylogit.core.decision.policy import DECISIONS
from polylogit.core.decision.predictor import Predictor
from polylogit.core.features.terms import TermMap, padded
from polylogit.errors import needs_extra
from polylogit.model.loaded import LoadedModel

with needs_extra("onnx", "ONNX export"):
    from onnx import TensorProto, helper

    from polylogit.model.onnx.tracing import Graph, Traced

# Old enough for the runtimes that test stations have.
OPSET = 15
IR_VERSION = 8


@np.errstate(all="ignore")
def export(model: LoadedModel) -> bytes:
    stored, polynomial, graph = model.stored, model.predictor.polynomial, Graph()
    features = len(stored.features)
    given: Any = graph.add(
        "Transpose", [Traced(graph, "scores", np.zeros((1, features)))], np.zeros((features, 1))
    )
    traceable = replace(polynomial, terms=_TraceableTerms(polynomial.terms.terms, polynomial.terms.width))
    answers = Predictor(traceable, model.predictor.rules).answer(given, graph.take)
    graph.add("Identity", [answers.probability], [0.0], "probability")
    graph.add("Gather", [np.array(DECISIONS, object), answers.decision], [""], "decision")

    body = helper.make_graph(
        graph.nodes,
        model.id or "polylogit",
        [helper.make_tensor_value_info("scores", TensorProto.DOUBLE, ["rows", features])],
        [
            helper.make_tensor_value_info("probability", TensorProto.DOUBLE, ["rows"]),
            helper.make_tensor_value_info("decision", TensorProto.STRING, ["rows"]),
        ],
        graph.constants,
    )
    exported = helper.make_model(
        body, producer_name="polylogit", opset_imports=[helper.make_opsetid("", OPSET)], ir_version=IR_VERSION
    )
    helper.set_model_props(
        exported, {name: json.dumps(getattr(stored, name)) for name in ("features", "categories")}
    )
    return bytes(exported.SerializeToString())


class _TraceableTerms(TermMap):
    def factors(self, variables: Any, precision: Precision = np.float64) -> Any:
        """For speed, a `TermMap` multiplies in place, which cannot be traced."""
        return reduce(operator.mul, (variables[column] for column in padded(self.factor_monomials)))
