"""Learn accept/reject decisions from test scores.

Public names load on first use, so that the command line and a serving worker import only what they need.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from polylogit.errors import (
    Cancelled,
    Conflict,
    DamagedModel,
    DiskFull,
    Forbidden,
    InvalidInput,
    MethodNotAllowed,
    MissingExtra,
    NotFound,
    PolylogitError,
    QueueFull,
    TooLarge,
    Unauthorized,
    Unavailable,
    UnsupportedType,
    UntrustedFit,
)

if TYPE_CHECKING:
    from polylogit.client import Client
    from polylogit.library import train
    from polylogit.model.model import Model, load
    from polylogit.model.prediction import Prediction

__all__ = [
    "Cancelled",
    "Client",
    "Conflict",
    "DamagedModel",
    "DiskFull",
    "Forbidden",
    "InvalidInput",
    "MethodNotAllowed",
    "MissingExtra",
    "Model",
    "NotFound",
    "PolylogitError",
    "Prediction",
    "QueueFull",
    "TooLarge",
    "Unauthorized",
    "Unavailable",
    "UnsupportedType",
    "UntrustedFit",
    "load",
    "train",
]

_HOMES = {
    "Client": "client",
    "Model": "model.model",
    "Prediction": "model.prediction",
    "load": "model.model",
    "train": "library",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'polylogit' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"polylogit.{_HOMES[name]}"), name)
    return globals()[name]
