"""The model as a BentoML service."""

import bentoml

from benchmarks.peers.serving import matrix, probability, tune_process


@bentoml.service(workers=1, metrics={"enabled": False}, logging={"access": {"enabled": False}})
class Parts:
    def __init__(self) -> None:
        tune_process()

    @bentoml.api
    async def predict(self, scores: list[list[float]]) -> dict:
        return {"probability": probability(matrix(scores)).tolist()}
