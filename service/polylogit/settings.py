"""Settings, from POLYLOGIT_* variables or the matching options."""

from functools import cache
from pathlib import Path
from typing import Annotated

from pydantic import Field, PositiveInt, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict

MIB = 2**20
PREFIX = "POLYLOGIT_"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(frozen=True, env_prefix=PREFIX, env_ignore_empty=True)

    models_dir: Path = Path("models")
    url: str | None = None
    api_key: SecretStr | None = None
    predict_key: SecretStr | None = None

    record: bool = True
    database_url: SecretStr | None = None
    keep_days: Annotated[float, Field(gt=0, le=36_500)] | None = None

    max_json_bytes: PositiveInt = 64 * MIB
    max_predict_bytes: PositiveInt = 16 * MIB
    max_upload_bytes: PositiveInt = 2048 * MIB
    max_features: PositiveInt = 2000
    max_terms: PositiveInt = 5000
    max_waiting_jobs: PositiveInt = 100

    job_slots: PositiveInt = 1
    cached_models: PositiveInt = 128

    @property
    def state_dir(self) -> Path:
        """Where jobs, uploads and the generated key live."""
        return self.models_dir / ".state"

    @property
    def record_file(self) -> Path:
        """The record, unless `database_url` is set."""
        return self.models_dir.absolute() / ".record" / "record.sqlite"


@cache
def default_settings() -> Settings:
    """The environment's settings, read once."""
    return Settings()
