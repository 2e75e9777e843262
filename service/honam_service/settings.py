"""The server's settings. Each is read from `HONAM_` and its name in capitals."""

import re
from pathlib import Path
from typing import Annotated

from pydantic import (
    Field,
    HttpUrl,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    TypeAdapter,
    ValidationError,
    field_validator,
)
from pydantic_settings import BaseSettings, SettingsConfigDict

from honam.environment import DEFAULT_MAX_FEATURES
from honam.errors import InputError, LimitError
from honam.kernels.devices import Device, gpu_min_rows
from honam.records.addresses import is_private_channel
from honam.records.ids import ModelId

SIGN_ON = "oidc_issuer", "oidc_client_id", "oidc_audience", "roles_file"
WEBHOOK_SECRET = re.compile(r"(whsec_)?([A-Za-z0-9+/]{4}){5,}([A-Za-z0-9+/]{2,4})={0,2}")


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="HONAM_", env_ignore_empty=True, frozen=True)

    database_url: str | None = None
    device: Device = "auto"
    max_body_bytes: PositiveInt = 32 * 2**20
    max_upload_bytes: PositiveInt = 256 * 2**20
    max_holdout_cells: PositiveInt = 50_000_000
    max_outcomes: PositiveInt = 1_000_000
    max_score_rows: PositiveInt = 100_000
    max_contribution_rows: PositiveInt = 10_000
    max_recourse_rows: PositiveInt = 100
    max_listed_terms: PositiveInt = 2_000_000
    max_computed_terms: PositiveInt = 50_000_000
    max_cells: PositiveInt = 5_000_000
    max_upload_seconds: PositiveFloat = 30
    max_audit_seconds: PositiveFloat = 20
    max_work_seconds: PositiveFloat = 300
    max_requests: PositiveInt = 512
    max_large_requests: PositiveInt = 8
    max_features: PositiveInt = DEFAULT_MAX_FEATURES
    model_cache_bytes: PositiveInt = 2**30
    key_grace_seconds: PositiveFloat = 300
    open: bool = False
    strict: bool = True
    what_if_needs_admin: bool = False
    record_predictions: bool = False
    default_model: str | None = None
    access_log: bool = True
    max_sign_ins: PositiveInt = 32
    oidc_issuer: str | None = None
    oidc_client_id: str | None = None
    oidc_client_secret: SecretStr | None = None
    oidc_audience: str | None = None
    oidc_scopes: str = "openid profile email"
    oidc_groups_claim: str = "groups"
    oidc_name_claim: str | None = None
    roles_file: Path | None = None
    check_seconds: Annotated[float, Field(gt=0, le=86_400)] = 60
    webhook_url: SecretStr | None = None
    webhook_secret: SecretStr | None = None

    @field_validator("default_model")
    @classmethod
    def _check_model_id(cls, model_id: str | None) -> str | None:
        if model_id:
            ModelId.parse(model_id)
        return model_id

    @field_validator("oidc_issuer")
    @classmethod
    def _check_issuer(cls, issuer: str | None) -> str | None:
        if issuer and not is_private_channel(issuer):
            raise ValueError("it starts with https://, since its keys decide who is let in")
        return issuer

    @field_validator("webhook_url")
    @classmethod
    def _check_webhook_url(cls, url: SecretStr | None) -> SecretStr | None:
        if url:
            try:
                TypeAdapter(HttpUrl).validate_python(url.get_secret_value())
            except ValidationError:  # which would quote it
                raise ValueError("it is an address that starts with https:// or http://") from None
        return url

    @field_validator("webhook_secret")
    @classmethod
    def _check_webhook_secret(cls, secret: SecretStr | None) -> SecretStr | None:
        if secret and not WEBHOOK_SECRET.fullmatch(secret.get_secret_value()):
            raise ValueError(
                "it is whsec_ and then 16 or more random bytes in base64, as from `openssl rand -base64 32`"
            )
        return secret

    def has_sign_on(self) -> bool:
        """Raises an `InputError` if it is only half set up."""
        given = sorted(name for name in self.model_fields_set if name.startswith(("oidc_", "roles_")))
        missing = [f"HONAM_{name.upper()}" for name in SIGN_ON if not getattr(self, name)]
        if given and missing:
            message = f"HONAM_{given[0].upper()} is set, but sign-on also needs {', '.join(missing)}."
            raise InputError("invalid_setting", message)
        if self.open and not missing:
            raise InputError("invalid_setting", "An open server lets anyone in, so it cannot have sign-on.")
        return not missing

    def enforce(self, limit: str, amount: int, noun: str) -> None:
        """Raise a `LimitError` if `amount`, counted in `noun`, exceeds the setting named `limit`."""
        maximum = getattr(self, limit)
        if amount > maximum:
            raise LimitError(
                "limit_exceeded", f"{amount:,} {noun} is past the limit of {maximum:,} (HONAM_{limit.upper()})."
            )


def read_settings() -> Settings:
    """The settings in the environment. Raises an `InputError` that names any that is not valid."""
    gpu_min_rows()  # the library reads this one as each model loads, which is too late to refuse it
    try:
        settings = Settings()
    except ValidationError as error:
        messages = [f"HONAM_{str(detail['loc'][0]).upper()}: {detail['msg']}" for detail in error.errors()]
        raise InputError("invalid_setting", "; ".join(messages)) from None
    if bool(settings.webhook_url) != bool(settings.webhook_secret):
        raise InputError("invalid_setting", "A webhook needs both HONAM_WEBHOOK_URL and HONAM_WEBHOOK_SECRET.")
    return settings
