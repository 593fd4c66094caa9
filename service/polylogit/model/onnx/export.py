"""The whole decision as an ONNX graph, traced from the code that the service runs."""

import json
import operator
from functools import reduce
from typing import Any

import numpy as np

from polylogit.core.decision.policy import DECISIONS, band, settle, verdicts
from polylogit.core.features.polynomial import Polynomial
from polylogit.core.features.terms import padded
from polylogit.core.loss import sigmoid
from polylogit.errors import needs_extra
from polylogit.model.model import Model

with needs_extra("onnx", "ONNX export"):
    from onnx import TensorProto, helper

    from polylogit.model.onnx.tracing import Graph, Traced

# Old enough for the runtimes that test stations have.
OPSET = 15
IR_VERSION = 8


@np.errstate(all="ignore")
def export(model: Model) -> bytes:
    stored, rules, graph = model.stored, model.predictor.rules, Graph()
    features = len(stored.features)
    given: Any = graph.add(
        "Transpose", [Traced(graph, "scores", np.zeros((1, features)))], np.zeros((features, 1))
    )
    scores = rules.fill(given)
    log_odds = _log_odds(model.predictor.polynomial, scores)
    probability = sigmoid(log_odds)
    by_probability = band(probability, rules.threshold, rules.reject_below)
    decision, stopped = settle(verdicts(rules.screen(scores, log_odds), by_probability), by_probability)
    graph.add("Identity", [np.where(stopped, np.nan, probability)], [0.0], "probability")
    graph.add("Gather", [np.array(DECISIONS, object), decision], [""], "decision")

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


def _log_odds(polynomial: Polynomial, scores: Any) -> Any:
    """The variables and factors are restated: for speed they are built in place, which cannot be traced."""
    scaling = polynomial.scaling
    first = scores[:1]
    rows = [
        np.isnan(first) | ~np.isnan(first),
        (scores - scaling.centre[:, None]) * (1 / scaling.scale[:, None]),
    ]
    features, levels = scaling.indicators
    if len(features):
        rows.append(scores[features] == levels[:, None])
    variables = np.concatenate(rows)
    factors = reduce(
        operator.mul, (variables[column] for column in padded(polynomial.terms.factor_monomials))
    )
    return polynomial.terms.matvec(factors, polynomial.coefficients)
