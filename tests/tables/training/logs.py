"""Generated datalogs."""

import numpy as np
import polars as pl

QUICK = {"degree": 1, "lambda_": 1, "validate": False}
LIMIT = 2.4


def full_lot(rows, seed, tests=6, correlation=0.0):
    """Generated parts that ran every test, and whether each is good."""
    random = np.random.default_rng(seed)
    common, own = random.normal(size=(rows, 1)), random.normal(size=(rows, tests))
    scores = (np.sqrt(correlation) * common + np.sqrt(1 - correlation) * own).round(4)
    return scores, (scores <= LIMIT).all(1)


def stopped(scores):
    """As the tester logs them: nothing after the first failure."""
    failed = scores > LIMIT
    return np.where(np.cumsum(failed, 1) - failed > 0, np.nan, scores)


def frame_of(scores, good, **columns):
    tests = {f"t{test}": cells for test, cells in enumerate(scores.T)}
    return pl.DataFrame(columns | tests | {"result": np.where(good, "PASS", "FAIL")}).fill_nan(None)


def datalog(path, scores, good, highs):
    header, rows = frame_of(scores, good, part=np.arange(len(good))).write_csv().split("\n", 1)
    path.write_text(f"{header}\nUSL,{','.join(map(str, highs))},\n{rows}")
    return path


def escapes(model, scores, good):
    return float(np.mean(model.predict(scores[~good]).decision == "accept"))
