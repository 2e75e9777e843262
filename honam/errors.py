"""Every error and warning that the library raises on purpose. Each error has a stable `code`."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import NotRequired

from typing_extensions import TypedDict

QUOTED_LENGTH = 80


class ErrorDict(TypedDict):
    """A `HonamError` as JSON. `row`, `feature` and `rows` are left out where the error has none."""

    code: str
    message: str
    row: NotRequired[int]
    feature: NotRequired[str]
    rows: NotRequired[list["ErrorDict"]]


class HonamError(Exception):
    """The base class of every error that the library raises on purpose.

    Args:
        code: A stable name for the cause, such as `unknown_model`, for programs to test.
        message: The cause, for people to read. Its wording may change.
        row: The position of the row at fault, counted from 0, if there is one.
        feature: The name of the feature at fault, if there is one.

    Attributes:
        code, message, row, feature: As given.
        rows: Where strict scoring refuses rows, the error of each, so that the others can be sent again.

    Examples:
        >>> from honam.errors import HonamError, InputError
        >>> error = InputError("invalid_value", "Row 3, 'age': not a number.", row=3, feature="age")
        >>> isinstance(error, HonamError)
        True
        >>> error.to_dict()["feature"]
        'age'
    """

    def __init__(self, code: str, message: str, row: int | None = None, feature: str | None = None) -> None:
        super().__init__(code, message, row, feature)
        self.code = code
        self.message = message
        self.row = row
        self.feature = feature
        self.rows: list[ErrorDict] = []

    def __str__(self) -> str:
        return self.message

    def to_dict(self) -> ErrorDict:
        """Give the error as the HTTP API does.

        Returns:
            `code` and `message`, with `row`, `feature` and `rows` if the error has them.
        """
        error: ErrorDict = {"code": self.code, "message": self.message}
        if self.row is not None:
            error["row"] = self.row
        if self.feature is not None:
            error["feature"] = self.feature
        if self.rows:
            error["rows"] = self.rows
        return error


class InputError(HonamError, ValueError):
    """A value, column, option or file cannot be used as given."""


class LimitError(HonamError):
    """The input is past a stated limit."""


class NotFoundError(HonamError, LookupError):
    """No model, alias, key or record has that name."""


class ConflictError(HonamError):
    """The change contradicts what the registry holds."""


class GoneError(HonamError):
    """What the request would repeat has been erased."""


class AuthenticationError(HonamError):
    """The key is absent, unknown or revoked."""


class ForbiddenError(HonamError):
    """The caller is known, but may not do this."""


class ModelFileError(HonamError):
    """A model file is damaged, or from a newer release."""


class UnavailableError(HonamError):
    """The database, the server or the device cannot be used now."""


class DataWarning(UserWarning):
    """Something in the training data deserves a look."""


HTTP_STATUS: dict[type[HonamError], int] = {
    AuthenticationError: 401,
    ForbiddenError: 403,
    NotFoundError: 404,
    ConflictError: 409,
    GoneError: 410,
    LimitError: 413,
    InputError: 422,
    ModelFileError: 500,
    UnavailableError: 503,
}


def quoted(value: object) -> str:
    """A user's value, short and escaped enough for a message."""
    text = repr(value)
    return text if len(text) <= QUOTED_LENGTH else text[:QUOTED_LENGTH] + "…"


def nearest_hint(name: str, candidates: Iterable[object], template: str = " Did you mean {}?") -> str:
    """A sentence naming the candidate most like `name`, or nothing where none is close."""
    spellings = {str(candidate)[:QUOTED_LENGTH].casefold(): candidate for candidate in candidates}
    close = get_close_matches(name[:QUOTED_LENGTH].casefold(), spellings, n=1, cutoff=0.5)
    return template.format(quoted(spellings[close[0]])) if close else ""
