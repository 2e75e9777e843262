"""What passes between a server and whoever signs in through it, at `/sign-in/start`, `finish`, `renew` and `end`."""

from dataclasses import dataclass

from pydantic import BaseModel, Field


class Start(BaseModel):
    return_address: str
    ask_again: bool = False
    """Have the provider ask who it is, even if it remembers."""


@dataclass(frozen=True)
class Attempt:
    url: str
    """The provider's page."""
    state: str
    verifier: str


class Finish(BaseModel):
    return_address: str
    code: str = Field(min_length=1)
    verifier: str = Field(min_length=1)


class Renewal(BaseModel):
    refresh_token: str = Field(min_length=1)


@dataclass(frozen=True)
class Tokens:
    access_token: str
    refresh_token: str | None
    expires_in: float
    """Seconds, so that no two clocks need agree."""
