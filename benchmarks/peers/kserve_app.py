"""The model on KServe's REST server. Takes the address and the port as arguments."""

import sys

from kserve import Model, ModelRepository
from kserve.protocol.dataplane import DataPlane
from kserve.protocol.model_repository_extension import ModelRepositoryExtension
from kserve.protocol.rest.server import RESTServer

from benchmarks.peers.serving import matrix, probability, tune_process
from benchmarks.peers.station_models import station_model


class Predictor(Model):
    async def predict(self, payload, headers=None):
        if "model" in payload:
            return {"probability": station_model(payload["model"]).answer(payload)}
        return {"probability": probability(matrix(payload["scores"]))}


def main(host: str, port: str) -> None:
    model, models = Predictor("parts"), ModelRepository()
    model.load()
    models.update(model)
    # ModelServer would listen on every address, and has no option against it.
    server = RESTServer(
        "kserve.model_server:app", DataPlane(models), ModelRepositoryExtension(models), int(port)
    )
    server.config.host = host
    server.config.access_log = False
    tune_process()
    server.run()


if __name__ == "__main__":
    main(*sys.argv[1:])
