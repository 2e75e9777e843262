"""What an operation is: a request's fields, with its result, its scope and its route."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from datetime import datetime
from threading import RLock
from typing import Annotated, Any, ClassVar, Generic, NamedTuple, Self, TypeVar

import msgspec
import numpy as np
import pydantic_core
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, SkipValidation, ValidationError

from honam.arrays import plain
from honam.errors import InputError
from honam.records.ids import ModelId, checked_name, checked_text
from honam.records.pages import DEFAULT_PAGE, MAX_PAGE
from honam.records.rights import Scope
from honam.schema.target import Label

Result = TypeVar("Result")
Body = TypeVar("Body", bound=BaseModel)

# Whatever goes in a path is checked before it is sent, or a stray slash would reach another route.
Id = Annotated[str, AfterValidator(lambda text: str(ModelId.parse(text))), Field(examples=["credit@1"])]
Name = Annotated[str, AfterValidator(lambda text: checked_name(text)), Field(examples=["credit"])]
Alias = Annotated[str, AfterValidator(lambda text: checked_name(text, "model alias")), Field(examples=["production"])]
Reason = Annotated[str, AfterValidator(lambda text: checked_text(text, "reason")), Field(examples=["Annual review"])]
OptionalReason = Annotated[Reason | None, BeforeValidator(lambda given: None if given == "" else given)]
# pydantic alone would read 20270101 as seconds since 1970.
Time = Annotated[datetime, BeforeValidator(lambda given: datetime.fromisoformat(str(given)))]
Class = Annotated[Label | None, Field(alias="class", description="The class to explain, if multiclass.")]
MAX_ID_CHARACTERS = 256
CallerId = Annotated[str, Field(max_length=MAX_ID_CHARACTERS)] | int
SerialNumber = Annotated[
    int,
    Field(ge=1, lt=2**31, examples=[12]),
    BeforeValidator(lambda given: int(given) if isinstance(given, str) and given.isdecimal() else given),  # in a path
]
Table = list[SkipValidation[dict[str, Any]]]

_building = RLock()


class File(NamedTuple):
    """A result that is not JSON. With a `name`, a browser saves it."""

    data: bytes
    media_type: str = "text/html"
    name: str | None = None


class Operation(BaseModel, Generic[Result]):
    """One request. A subclass declares an operation: the service's route and `Client`'s call both follow from it."""

    # A command makes one or two kinds of request, and should not wait for the validators of all the others.
    model_config = ConfigDict(strict=True, extra="forbid", defer_build=True)

    route: ClassVar[str]
    """Such as `GET /models/{id}`. Fields that the path does not name go in the query, or else in the JSON body."""
    scope: ClassVar[Scope | None]
    """What the key needs, which is checked before the body is read. With None, any valid key will do."""
    other_scope: ClassVar[Scope | None] = None
    """One that also lets a caller in. Whoever carries the request out tells the two apart."""
    spans_registry: ClassVar[bool] = False
    """Whether it is about all models at once, so that its scopes must hold for every one."""
    is_heavy: ClassVar[bool] = False
    """Whether it waits its turn on a server, where a quick query does not."""
    creates: ClassVar[bool] = False
    """Whether success is a 201."""
    makes_name: ClassVar[bool] = False
    """Whether the model that its `name` gives need not exist yet."""
    rows_field: ClassVar[str | None] = None
    """The field that holds rows. From Python it may be any table, and becomes JSON only if it is sent."""
    files: ClassVar[tuple[str, ...]] = ()
    """The fields that hold bytes. Each is a part of a multipart body, and the others are its part `request`."""
    is_upload: ClassVar[bool] = False
    """Whether its body is streamed, to the larger limit of an upload."""
    streams_rows: ClassVar[bool] = False
    """Whether its rows are an iterator. They go as JSON Lines, after a line that holds the other fields."""
    row_limit: ClassVar[str] = "max_score_rows"
    """The server's setting that bounds the rows."""

    @classmethod
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        """FastAPI reads a scoring route's body type itself, and with a deferred one it warns of its own settings."""
        super().__pydantic_init_subclass__(**options)
        if cls.rows_field and hasattr(cls, "route"):
            cls.model_config["defer_build"] = False

    @classmethod
    def model_rebuild(cls, **options: Any) -> bool | None:
        """Pydantic calls this at first use. In its older releases, two threads that did so at once could clash."""
        with _building:
            return super().model_rebuild(**options)

    @classmethod
    def of(cls, **given: Any) -> Self:
        """From Python's values, which are checked as the JSON that a server would get. None stands for the default."""
        aliases = {name: field.alias for name, field in cls.model_fields.items()}
        given = {aliases.get(name) or name: value for name, value in given.items() if value is not None}
        bulky = {name: value for name, value in given.items() if name == cls.rows_field or name in cls.files}
        document = pydantic_core.from_json(to_json({name: given[name] for name in given if name not in bulky}))
        stand_ins = {name: [] if name == cls.rows_field else b"" for name in bulky}
        return validated(cls, document | stand_ins).model_copy(update=bulky)

    @classmethod
    def methods(cls) -> list[str]:
        """A route such as `GET|POST /…` has two, and `Client` uses the last."""
        return cls.route.split()[0].split("|")

    @classmethod
    def accepted_scopes(cls) -> list[Scope]:
        return [scope for scope in (cls.scope, cls.other_scope) if scope]

    @classmethod
    def makes_change(cls, method: str) -> bool:
        return method != "GET" and cls.scope in ("develop", "approve", "admin", "outcomes", None)

    @classmethod
    def path(cls) -> str:
        return cls.route.split()[1]

    @classmethod
    def path_fields(cls) -> list[str]:
        return re.findall(r"{(\w+)}", cls.route)

    @classmethod
    def result_type(cls) -> Any:
        subscripted = (base for base in cls.mro() if issubclass(base, Operation))
        return next(found for base in subscripted for found in base.__pydantic_generic_metadata__["args"])

    def writes(self) -> bool:
        """Whether it may leave something to seal."""
        return self.makes_change(self.methods()[-1]) and not getattr(self, "dry_run", False)

    def further_scopes(self) -> list[Scope]:
        """Those that this request needs beyond `scope`."""
        return []

    def model_ids(self) -> list[str]:
        """The models that it names, for which its scopes must hold."""
        own = ["id", "name"] if self.path().startswith("/models") else ["model"]
        return [given for field in (*own, "against") if (given := getattr(self, field, None)) is not None]

    def fixed_by(self) -> list[str]:
        """If the result depends only on versions, which never change, the fields that name them. A server keeps it."""
        return []


class Listing(BaseModel):
    """The fields of any request for one page."""

    model_config = ConfigDict(defer_build=True)

    limit: int = Field(DEFAULT_PAGE, ge=1, le=MAX_PAGE)
    cursor: str | None = None


class Methods(ABC):
    """The base of each group of methods."""

    progress = False

    @abstractmethod
    def _run(self, request: Operation[Result], actor: str | None = None, idempotency_key: str | None = None) -> Result:
        """Carry out a request, here or on a server."""


def names(given: Iterable[str] | None) -> list[str] | None:
    """A text alone is one name, and not its letters."""
    return None if given is None else [given] if isinstance(given, str) else list(given)


def to_json(value: object) -> bytes:
    """NaN stays NaN, to be refused: as null it would pass for a limit that was left open."""
    try:
        return pydantic_core.to_json(msgspec.to_builtins(value, enc_hook=_builtin), inf_nan_mode="constants")
    except (pydantic_core.PydanticSerializationError, TypeError, UnicodeError) as error:
        raise InputError("invalid_request", f"The request cannot be written as JSON: {error}") from None


def _builtin(value: Any) -> Any:
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, Mapping):
        return dict(value)
    is_collection = isinstance(value, Iterable) and not isinstance(value, np.generic | np.ndarray)
    return list(value) if is_collection else plain(value)


def validated(kind: type[Body], document: Any, *, strict: bool | None = None) -> Body:
    """Validate parsed JSON as the Pydantic model `kind`, or raise an `InputError`."""
    try:
        return kind.model_validate(document, strict=strict)
    except ValidationError as error:
        raise invalid_request(error.errors()) from None


def invalid_request(errors: Any) -> InputError:
    """Pydantic's first few errors as one message, without the input values that it would quote."""
    messages = []
    for error in errors[:5]:
        if isinstance(own := error.get("ctx", {}).get("error"), InputError):
            return own
        location = ".".join(str(part)[:80] for part in error["loc"] if part != "body")
        messages.append(f"{location or 'body'}: {error['msg']}")
    return InputError("invalid_request", "; ".join(messages))
