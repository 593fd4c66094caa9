"""Settings, from POLYLOGIT_* variables or the matching options."""

import os
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, PositiveInt, SecretStr, model_validator

MIB = 2**20


def variable(setting: str) -> str:
    return f"POLYLOGIT_{setting.upper()}"


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    models_dir: Path = Path("models")
    url: str | None = None
    api_key: SecretStr | None = None
    predict_key: SecretStr | None = None

    max_json_bytes: PositiveInt = 64 * MIB
    max_predict_bytes: PositiveInt = 16 * MIB
    max_upload_bytes: PositiveInt = 2048 * MIB
    max_features: PositiveInt = 2000
    max_terms: PositiveInt = 5000
    max_waiting_jobs: PositiveInt = 100

    job_slots: PositiveInt = 1
    cached_models: PositiveInt = 128

    @model_validator(mode="before")
    @classmethod
    def _over_the_environment(cls, given: dict[str, Any]) -> dict[str, Any]:
        """pydantic-settings would do this, but importing it takes a tenth of the start-up."""
        return {name: text for name in cls.model_fields if (text := os.getenv(variable(name)))} | given

    @property
    def state_dir(self) -> Path:
        """Where jobs, uploads and the generated key live."""
        return self.models_dir / ".state"


@cache
def default_settings() -> Settings:
    """The environment's settings, read once."""
    return Settings()
