"""These tests are small by default. `make soak` runs them at full size, and only then judges speed."""

import os

import pytest

SOAK = bool(os.environ.get("POLYLOGIT_SOAK"))
soak_only = pytest.mark.skipif(not SOAK, reason="it measures speed, which only `make soak` judges")


def size(small, full):
    return full if SOAK else small


def report(figures):
    print(f"\n{figures}", flush=True)
