"""The server's settings. Each is read from `HONAM_` and its name in capitals."""

from pydantic import PositiveFloat, PositiveInt, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from honam.errors import InputError, LimitError
from honam.kernels.devices import Device


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="HONAM_", env_ignore_empty=True, frozen=True)

    database_url: str | None = None
    device: Device = "auto"
    max_body_bytes: PositiveInt = 32 * 2**20
    max_score_rows: PositiveInt = 100_000
    max_contribution_rows: PositiveInt = 10_000
    max_listed_terms: PositiveInt = 2_000_000
    max_computed_terms: PositiveInt = 50_000_000
    max_cells: PositiveInt = 5_000_000
    max_upload_seconds: PositiveFloat = 30
    max_audit_seconds: PositiveFloat = 20
    max_requests: PositiveInt = 512
    max_large_requests: PositiveInt = 8
    max_features: PositiveInt = 2000
    model_cache_bytes: PositiveInt = 2**30
    key_grace_seconds: PositiveFloat = 300
    what_if_needs_admin: bool = False
    record_predictions: bool = False
    default_model: str | None = None
    access_log: bool = True

    def enforce(self, limit: str, amount: int, noun: str) -> None:
        """Raise a `LimitError` if `amount`, counted in `noun`, exceeds the setting named `limit`."""
        maximum = getattr(self, limit)
        if amount > maximum:
            raise LimitError(
                "limit_exceeded", f"{amount:,} {noun} is past the limit of {maximum:,} (HONAM_{limit.upper()})."
            )


def read_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        messages = [f"HONAM_{str(detail['loc'][0]).upper()}: {detail['msg']}" for detail in error.errors()]
        raise InputError("invalid_setting", "; ".join(messages)) from None
