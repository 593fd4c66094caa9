"""The model as a BentoML service."""

import bentoml

from benchmarks.peers.serving import matrix, probability, tune_process
from benchmarks.peers.station_models import station_model


@bentoml.service(workers=1, metrics={"enabled": False}, logging={"access": {"enabled": False}})
class Parts:
    def __init__(self) -> None:
        tune_process()

    @bentoml.api
    async def predict(self, scores: list[list[float]]) -> dict:
        return {"probability": probability(matrix(scores)).tolist()}

    @bentoml.api
    async def station(self, model: str, scores: list | dict) -> dict:
        return {"probability": station_model(model).answer({"scores": scores}).tolist()}
