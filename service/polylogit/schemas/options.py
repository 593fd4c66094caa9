"""Each option's one name, default and check, whether it arrives as JSON, as text or from Python."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, GetPydanticSchema, WithJsonSchema, model_validator
from pydantic_core import core_schema

from polylogit.errors import InvalidInput
from polylogit.schemas.base import Input, Label, Name
from polylogit.schemas.policy import PolicyChange
from polylogit.schemas.text import TextInput

MAX_DEGREE = 12


def _plain(value: Any) -> Any:
    """Numpy's values, and tuples, as JSON would bring them."""
    if isinstance(value, list | tuple):
        return [item.tolist() if hasattr(item, "tolist") else item for item in value]
    return value.tolist() if hasattr(value, "tolist") else value


def _listed(value: Any) -> Any:
    value = _plain(value)
    return value if value is None or isinstance(value, list) else [value]


def _must_be(rule: str) -> GetPydanticSchema:
    """One message for a union, in place of one for each of its members."""
    return GetPydanticSchema(
        lambda source, handler: core_schema.custom_error_schema(
            handler(source), "invalid", custom_error_message=f"must be {rule}"
        )
    )


Plain = BeforeValidator(_plain)
Power = Annotated[int, Field(ge=1, le=MAX_DEGREE)]
Degree = Annotated[
    Power | Literal["auto"], _must_be(f'"auto" or a whole number from 1 to {MAX_DEGREE}'), Plain
]
Lambda = Annotated[
    Annotated[float, Field(ge=0)] | Literal["auto"], _must_be('"auto" or a number, 0 or more'), Plain
]
Labels = Annotated[
    Annotated[list[Annotated[Label, _must_be("a number or text")]], Field(min_length=1)] | None,
    BeforeValidator(_listed, json_schema_input_type=Label | list[Label] | None),
]
Names = Annotated[list[str], BeforeValidator(_listed)]
# Checked by the table layer, which can name the row.
PerRow = Annotated[Any, WithJsonSchema({"anyOf": [{"type": "array", "items": {}}, {"type": "string"}]})]

_DESCENT = ("learning_rate", "iterations", "initial_weights", "initial_intercept")


class FileOptions(TextInput):
    """Settle a file that is truly ambiguous."""

    header: bool | None = Field(None, description="Whether the file has a row of column names.")
    delimiter: str | None = Field(None, description='One character, "tab" or "space".')
    decimal: Literal[".", ","] | None = Field(None, description="The decimal mark.")
    encoding: str | None = Field(None, description="Such as utf-8 or cp1252.")
    sheet: str | None = Field(None, description="A workbook's sheet, by name.")
    shape: Literal["wide", "long"] | None = Field(
        None, description="wide has a row for each part, and long one for each measurement."
    )


class PartOptions(Input):
    model: str = Field(description="chips, chips:3 or chips@production.")
    explain: bool = Field(False, description="Add bounds on the probability, and each feature's share.")
    record: bool = Field(True, description="false keeps a trial out of the record and the monitor.")


class PredictOptions(PartOptions, FileOptions):
    """For deciding a file."""

    id: str | None = Field(None, description="The column that identifies each part.")
    lot: str | None = Field(None, description="For all the file's parts.")
    wafer: str | None = Field(None, description="For all the file's parts.")
    site: str | None = Field(None, description="For all the file's parts.")


class LabelOptions(FileOptions):
    """Where the verdicts are, and what they mean."""

    label: str | None = Field(None, description="The column of verdicts.")
    id: str | None = Field(None, description="The column that identifies each part.")
    accept_label: Labels = Field(None, description="The label value, or values, that mean accept.")
    reject_label: Labels = Field(None, description="When given, rows with neither label are left out.")
    sample_weight: PerRow = Field(None, description="One for each row, or a column's name.")
    group: PerRow = Field(
        None, description="A lot for each row, or a column's name; validation keeps it whole."
    )


class TrainOptions(LabelOptions):
    name: Name | None = Field(None, description="Training under an existing name adds a version.")
    features: Annotated[list[str] | None, BeforeValidator(_listed)] = Field(
        None, description="For rows as lists, their names; otherwise the columns to use."
    )
    categorical: Names = Field([], description="More columns to treat as categories.")
    ignore: Names = Field([], description="Columns to leave out.")
    keep: Names = Field([], description="Columns to use although they would be dropped or questioned.")
    optional: Names = Field([], description="Features that a good part may lack.")
    basis: Literal["auto", "polynomial", "piecewise"] = Field(
        "auto", description="The maps that auto searches."
    )
    select: Annotated[int | None, Plain] = Field(
        None, ge=1, description="Use at most this many features, the best ones."
    )
    degree: Degree = "auto"
    lambda_: Lambda = Field("auto", alias="lambda")
    terms: Annotated[list[Annotated[dict[str, Power], Field(min_length=1)]], Field(min_length=1)] | None = (
        Field(None, description="An explicit map, in place of degree.")
    )
    scaling: Literal["standard", "none"] = "standard"
    solver: Literal["auto", "tnc", "gradient_descent"] = "auto"
    learning_rate: float = Field(0.1, gt=0, description="For gradient_descent.")
    iterations: Annotated[int, Plain] = Field(1000, ge=0, le=1_000_000, description="For gradient_descent.")
    initial_weights: Annotated[list[float] | None, Plain] = Field(None, description="For gradient_descent.")
    initial_intercept: float = Field(0.0, description="For gradient_descent.")
    validate_: bool = Field(True, alias="validate", description="false skips held-out validation.")
    policy: PolicyChange = Field(
        default_factory=PolicyChange, description="Replaces fields of the policy now serving."
    )

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.terms and self.degree != "auto":
            raise ValueError('Give either "degree" or "terms", not both')
        if self.terms and max(sum(term.values()) for term in self.terms) > MAX_DEGREE:
            raise ValueError(f"The powers of a term must add up to {MAX_DEGREE} at most")
        given = [
            name
            for name in ("degree", "terms", "initial_weights")
            if getattr(self, name) not in (None, "auto")
        ]
        given += ["scaling"] if self.scaling == "none" else []
        if self.basis == "piecewise" and given:
            raise ValueError(
                f'basis "piecewise" chooses its own terms and scaling; leave out "{given[0]}", '
                'or use basis "polynomial"'
            )
        fixed = [name for name in given if name in ("terms", "initial_weights")]
        if self.select is not None and fixed:
            raise ValueError(f'Give either "select" or "{fixed[0]}", not both')
        stray = [name for name in _DESCENT if name in self.model_fields_set]
        if stray and self.solver != "gradient_descent":
            raise ValueError(f'"{stray[0]}" needs solver "gradient_descent"')
        return self

    def required_name(self) -> str:
        """Only a model that goes into a store needs one."""
        if self.name is None:
            raise InvalidInput('"name" is required.')
        return self.name
