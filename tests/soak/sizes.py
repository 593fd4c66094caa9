"""These tests are small by default. `make soak` runs them at full size, and only then judges speed."""

import os

import pytest

SOAK = bool(os.environ.get("POLYLOGIT_SOAK"))
soak_only = pytest.mark.skipif(not SOAK, reason="it measures speed, which only `make soak` judges")


def size(small, full):
    return full if SOAK else small


def within(subtests, figure, most):
    """Judge a figure of speed or memory in a subtest, which shows as skipped outside the soak."""
    with subtests.test("figure"):
        if not SOAK:
            pytest.skip("only `make soak` judges speed and memory")
        assert figure < most


def report(figures):
    print(f"\n{figures}", flush=True)
