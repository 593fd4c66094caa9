"""CSV to stored model with pandas and scikit-learn. Arguments: file, set-up, rows to validate on."""

import json
import sys

from benchmarks.peers.setup import Setup
from benchmarks.peers.storing import read_parts, train_and_store

if __name__ == "__main__":
    source, setup, validated_rows = sys.argv[1:]
    print(json.dumps(train_and_store(*read_parts(source), Setup(*json.loads(setup)), int(validated_rows))))
