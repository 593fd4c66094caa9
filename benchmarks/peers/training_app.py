"""A FastAPI service that trains with scikit-learn. The query says how."""

from io import BytesIO

import numpy as np
import orjson
from fastapi import FastAPI, Request

from benchmarks.peers.serving import matrix, tune_process
from benchmarks.peers.setup import Setup
from benchmarks.peers.storing import read_parts, train_and_store

app = FastAPI()


@app.post("/train")
async def train(setup: str, validated_rows: int, request: Request) -> dict:
    body = await request.body()
    if request.headers["content-type"] == "text/csv":
        scores, labels = read_parts(BytesIO(body))
    else:
        fields = orjson.loads(body)
        scores, labels = matrix(fields["scores"]), np.array(fields["labels"])
    return train_and_store(scores, labels, Setup(*orjson.loads(setup)), validated_rows)


tune_process()
