"""A hand-tuned FastAPI service: async routes, orjson both ways, and no validation."""

import numpy as np
import orjson
from fastapi import FastAPI, Request, Response

from benchmarks.peers.serving import matrix, probability, tune_process
from benchmarks.peers.station_models import station_model

app = FastAPI()


@app.post("/predict")
async def predict(request: Request) -> Response:
    scores = matrix(orjson.loads(await request.body())["scores"])
    reply = orjson.dumps({"probability": probability(scores)}, option=orjson.OPT_SERIALIZE_NUMPY)
    return Response(reply, media_type="application/json")


@app.post("/station")
async def station(request: Request) -> Response:
    body = orjson.loads(await request.body())
    reply = orjson.dumps(
        {"probability": station_model(body["model"]).answer(body)}, option=orjson.OPT_SERIALIZE_NUMPY
    )
    return Response(reply, media_type="application/json")


@app.post("/raw/{features}")
async def predict_raw(features: int, request: Request) -> Response:
    """Doubles in, doubles out."""
    return Response(probability(np.frombuffer(await request.body()).reshape(-1, features)).tobytes())


tune_process()
