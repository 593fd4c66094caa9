import numpy as np
import pytest

from polylogit.core.dataset import Block, Dataset


def test_a_sample_keeps_the_rare_class_and_the_total_weight():
    signs = np.where(np.arange(100_000) % 2500 == 0, -1.0, 1.0)
    sample = Dataset.of(Block(np.zeros((1, len(signs))), signs, np.ones(len(signs)))).sample(1000)
    assert (sample.signs < 0).sum() == 40
    assert sample.rows < 1100
    assert sample.weights.sum() == pytest.approx(100_000)
