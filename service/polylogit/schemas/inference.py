"""The messages of the Open Inference Protocol."""

from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, NonNegativeInt

from polylogit.schemas.base import Schema

Datatype = Literal[
    "FP64",
    "FP32",
    "FP16",
    "INT64",
    "INT32",
    "INT16",
    "INT8",
    "UINT64",
    "UINT32",
    "UINT16",
    "UINT8",
    "BOOL",
    "BYTES",
]
OutputName = Literal["probability", "decision", "reason"]


class TensorParameters(Schema):
    binary_data_size: NonNegativeInt | None = None
    binary_data: bool | None = None


class InputTensor(Schema):
    name: str = Field(description="scores, for [rows, features]; a feature's; or id, lot, wafer or site.")
    shape: list[Annotated[int, Field(ge=0, lt=2**31)]] = Field(min_length=1, max_length=2)
    datatype: Datatype
    parameters: TensorParameters | None = None
    data: Any = Field(None, description="Flat or nested; null or NaN is a gap.")


class RequestedOutput(Schema):
    name: OutputName
    parameters: TensorParameters | None = None


class RequestParameters(Schema):
    binary_data_output: bool = False
    record: bool = Field(True, description="false keeps a trial out of the record and the monitor.")


class InferRequest(Schema):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {"inputs": [{"name": "scores", "shape": [1, 2], "datatype": "FP64", "data": [0.25, 0.5]}]}
            ]
        }
    )

    id: str | None = None
    parameters: RequestParameters | None = None
    inputs: list[InputTensor] = Field(min_length=1)
    outputs: Annotated[list[RequestedOutput], Field(max_length=3)] | None = None


class Tensor(Schema):
    name: str
    datatype: str
    shape: list[int]


class OutputTensor(Tensor):
    data: list[float | str | None]


class InferReply(Schema):
    model_config = ConfigDict(json_schema_serialization_defaults_required=False)

    model_name: str
    model_version: str
    id: str | None = None
    parameters: dict[str, bool] | None = Field(None, description="With ids: whether they are `recorded`.")
    outputs: list[OutputTensor]


class ServerMetadata(Schema):
    name: str
    version: str
    extensions: list[str]


class ModelMetadata(Schema):
    name: str
    versions: list[str]
    platform: str
    inputs: list[Tensor]
    outputs: list[Tensor]
    parameters: dict[str, Any] = Field(description="The features in their order, and each category's levels.")
