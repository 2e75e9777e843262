"""API keys, and what they allow."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated

from pydantic import AfterValidator, Field

from honam.api.operation import Methods, Operation, names
from honam.records.entries import Key, Scope
from honam.records.ids import checked_name
from honam.records.pages import Page

KeyName = Annotated[str, AfterValidator(lambda text: checked_name(text, "key name")), Field(examples=["loan-app"])]


@dataclass(frozen=True)
class NewKey:
    """Only the secret's hash is stored, so it cannot be shown again."""

    name: str
    secret: str


class CreateKeyRequest(Operation[NewKey]):
    """Make a key, and give its secret this once."""

    route, scope, creates = "POST /keys", "admin", True

    name: KeyName
    scopes: list[str] = Field(examples=[["predict", "read"]])
    only_first: bool = Field(False, description="Refuse if any key was ever made.")


class KeysRequest(Operation[Page[Key]]):
    """Every key that was ever made, without its secret, on one page."""

    route, scope = "GET /keys", "admin"


class RevokeKeyRequest(Operation[None]):
    """Stop a key from working, on every worker within a second."""

    route, scope = "DELETE /keys/{name}", "admin"

    name: KeyName


class RequireScopeRequest(Operation[None]):
    """Succeeds if the key that was sent has this scope."""

    route, scope = "GET /access/{wanted}", None

    wanted: Scope

    def further_scopes(self) -> list[Scope]:
        return [self.wanted]


class Keys:
    """The API keys. Get it as `keys`, from a `Registry` or from a `Client` whose key has the `admin` scope.

    Args:
        api: That registry or client.

    Examples:
        >>> from honam import Registry
        >>> with Registry("sqlite:///keys.db") as registry:
        ...     secret = registry.keys.create("loan-app", ["predict", "read"])
        ...     [(key.name, key.scopes) for key in registry.keys.list()]
        [('loan-app', ['predict', 'read'])]
    """

    def __init__(self, api: Methods) -> None:
        self._run = api._run

    def create(self, name: str, scopes: Iterable[str], *, actor: str | None = None, only_first: bool = False) -> str:
        """Create a key.

        Args:
            name: The name that audit records and the history will cite. Up to 63 letters, digits, `.`, `_` and `-`,
                starting with a letter.
            scopes: `all`, or any of `predict` (score rows), `read` (the models), `reports` (figures from people's
                rows), `metrics`, `audit` (records and replays), `outcomes` (send them), `develop` (make versions),
                `approve` (promote them) and `admin` (those two, keys and deletions).
            actor: For a `Registry`, who does this. The default is `HONAM_ACTOR`, or else the system's user.
            only_first: Refuse if any key was ever created.

        Returns:
            The key's secret. Only its hash is stored, so it cannot be shown again.

        Raises:
            InputError: The name or a scope is not valid, or there are no scopes.
            ConflictError: The name was ever used, or `only_first` is set and a key exists.
        """
        return self._run(CreateKeyRequest.of(name=name, scopes=names(scopes), only_first=only_first), actor).secret

    def revoke(self, name: str, *, actor: str | None = None) -> None:
        """Stop a key from working, on every server within a second. Revoking it again does nothing.

        Args:
            name: The key's name.
            actor: For a `Registry`, who does this. The default is `HONAM_ACTOR`, or else the system's user.

        Raises:
            NotFoundError: There is no key of that name.
        """
        self._run(RevokeKeyRequest.of(name=name), actor)

    def list(self) -> list[Key]:
        """List the keys, without their secrets.

        Returns:
            Every key that was ever created, revoked ones included, oldest first.
        """
        return self._run(KeysRequest.of()).items


class KeyMethods(Methods):
    @property
    def keys(self) -> Keys:
        """The API keys, to `create`, `list` and `revoke`."""
        return Keys(self)

    def require_scope(self, scope: Scope) -> None:
        """Fail now, rather than after long work, unless this caller has a scope. A `Registry` has them all.

        Args:
            scope: Such as `admin`.

        Raises:
            AuthenticationError, ForbiddenError, UnavailableError: As any call that needs the scope would.
        """
        self._run(RequireScopeRequest.of(wanted=scope))
