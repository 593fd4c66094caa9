"""The model as an MLServer runtime."""

from mlserver import MLModel
from mlserver.codecs import NumpyCodec
from mlserver.types import InferenceRequest, InferenceResponse

from benchmarks.peers.serving import probability, tune_process
from benchmarks.peers.station_models import station_model


class Runtime(MLModel):
    async def load(self) -> bool:
        tune_process()
        return True

    async def predict(self, payload: InferenceRequest) -> InferenceResponse:
        score = station_model(payload.id).probability if payload.inputs[0].name == "station" else probability
        found = score(NumpyCodec.decode_input(payload.inputs[0]))
        return InferenceResponse(
            model_name=self.name, outputs=[NumpyCodec.encode_output("probability", found)]
        )
