"""Learn accept/reject decisions from test scores.

Public names load on first use, so that the command line and a serving worker import only what they need.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from polylogit.client import Client
    from polylogit.errors import PolylogitError
    from polylogit.model.model import Model, load
    from polylogit.model.prediction import Prediction
    from polylogit.model.training.pipeline import train

__all__ = ["Client", "Model", "PolylogitError", "Prediction", "load", "train"]

_HOMES = {
    "Client": "client",
    "Model": "model.model",
    "PolylogitError": "errors",
    "Prediction": "model.prediction",
    "load": "model.model",
    "train": "model.training.pipeline",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'polylogit' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"polylogit.{_HOMES[name]}"), name)
    return globals()[name]
