"""Probabilities from the exported model, by scikit-learn or by ONNX Runtime. Each loads only when asked."""

import os
import pickle
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks.timing import once

PIPELINE, GRAPH = "pipeline.pickle", "pipeline.onnx"
BLOCK = 16_000  # rows; the terms of two scores at degree 6 then stay in the cache

Scorer = Callable[[np.ndarray], np.ndarray]


def scikit_learn(folder: Path) -> Scorer:
    import benchmarks.peers.fitting  # noqa: F401  (turns off scikit-learn's checks)

    pipeline = pickle.loads((folder / PIPELINE).read_bytes())
    return lambda scores: pipeline.predict_proba(scores)[:, 1]


def onnx_runtime(folder: Path) -> Scorer:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = len(os.sched_getaffinity(0))  # by default it ignores the pinning
    session = onnxruntime.InferenceSession(folder / GRAPH, options, ["CPUExecutionProvider"])
    return lambda scores: session.run(["probabilities"], {"X": scores})[0][:, 1]


ENGINES = {"scikit-learn": scikit_learn, "ONNX Runtime": onnx_runtime}


def in_blocks(scorer: Scorer, scores: np.ndarray, rows: int = BLOCK) -> np.ndarray:
    if len(scores) <= rows:
        return scorer(scores)
    return np.concatenate([scorer(scores[start : start + rows]) for start in range(0, len(scores), rows)])


def predicting(engine: str, folder: Path, scores: np.ndarray) -> Callable[[], np.ndarray]:
    """The work that is timed against `Model.predict`, with whichever blocks and BLAS threads are quickest."""
    scorer = ENGINES[engine](folder)
    from benchmarks.peers.fitting import CORES, threads

    def work(some: np.ndarray, rows: int, count: int) -> np.ndarray:
        with threads(count):
            return in_blocks(scorer, some, rows)

    def seconds(way: tuple[int, int]) -> float:
        return median(once(lambda: work(scores[: 16 * BLOCK], *way))[0] for _ in range(3))

    if len(scores) == 1:
        return partial(scorer, scores)
    ways = product((1_000, 4_000, 8_000, BLOCK, 2 * BLOCK), {1, CORES})
    return partial(work, scores, *min(ways, key=seconds))
