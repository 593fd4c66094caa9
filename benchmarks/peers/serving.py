"""What every peer server does with a request's scores. The exported model is in the working folder."""

import gc
import logging
from collections.abc import Callable
from functools import cache
from itertools import chain
from pathlib import Path

import numpy as np

from benchmarks.memory import warm_allocator
from benchmarks.peers.scoring import Scorer, in_blocks, onnx_runtime, scikit_learn

SMALL_BATCH = 2_000  # rows; ONNX Runtime is the faster up to here, and scikit-learn above


def tune_process() -> None:
    """Stop logging, and keep page faults and the garbage collector out of large batches."""
    logging.disable(logging.WARNING)
    warm_allocator()
    gc.freeze()
    gc.set_threshold(1_000_000)


def matrix(rows: list[list[float]]) -> np.ndarray:
    """As `np.array(rows)`, in a fraction of the time."""
    return np.fromiter(chain.from_iterable(rows), float).reshape(len(rows), -1)


def probability(scores: np.ndarray) -> np.ndarray:
    engine = onnx_runtime if len(scores) <= SMALL_BATCH else scikit_learn
    return np.ascontiguousarray(in_blocks(_loaded(engine), scores))


@cache
def _loaded(engine: Callable[[Path], Scorer]) -> Scorer:
    """On first use, so that a server's start and memory are not charged for an idle engine."""
    return engine(Path())
