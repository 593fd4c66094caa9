"""CSV to decided CSV with pandas and scikit-learn. Arguments: the file to read, and the file to write."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.peers.scoring import in_blocks, scikit_learn

if __name__ == "__main__":
    source, destination = sys.argv[1:]
    frame = pd.read_csv(source, engine="pyarrow")
    probability = in_blocks(scikit_learn(Path()), frame.to_numpy())
    frame.assign(decision=np.where(probability >= 0.5, "accept", "reject"), probability=probability).to_csv(
        destination, index=False
    )
