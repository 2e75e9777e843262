"""API keys, and who a caller is."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta
from typing import Annotated

from pydantic import AfterValidator, Field

from honam.api.operation import Methods, Name, Operation, names
from honam.records.entries import Key
from honam.records.ids import checked_name, checked_text
from honam.records.pages import Page
from honam.records.rights import Caller, Scope

KeyName = Annotated[str, AfterValidator(lambda text: checked_name(text, "key name")), Field(examples=["loan-app"])]
Owner = Annotated[str, AfterValidator(lambda text: " ".join(checked_text(text, "owner").split()))]


@dataclass(frozen=True)
class NewKey:
    """Only the secret's hash is stored, so it cannot be shown again."""

    name: str
    secret: str


class CreateKeyRequest(Operation[NewKey]):
    """Make a key, and give its secret this once. Without `admin` it is the caller's own, with no more rights."""

    route, scope, creates = "POST /keys", None, True

    name: KeyName
    scopes: list[str] = Field(examples=[["predict", "read"]])
    models: list[str] | None = Field(
        None, description="Names, in which * stands for any text. By default, the caller's.", examples=[["credit*"]]
    )
    expires_in_days: float | None = Field(
        None, gt=0, le=36_500, description="Without `admin`, 90 at most and by default.", examples=[90]
    )
    owner: Owner | None = Field(None, description="By default, the caller. Another needs `admin`.", examples=[None])
    only_first: bool = Field(False, description="Refuse if any key was ever made.")


class KeysRequest(Operation[Page[Key]]):
    """The keys that the caller may manage, without their secrets, on one page."""

    route, scope = "GET /keys", None


class RevokeKeyRequest(Operation[None]):
    """Stop a key from working, on every worker within a second."""

    route, scope = "DELETE /keys/{name}", None

    name: KeyName


class MeRequest(Operation[Caller]):
    """Who the caller is, and each of their scopes with the models that it holds for."""

    route, scope = "GET /me", None


class RequireScopeRequest(Operation[None]):
    """Succeeds if the caller has this scope."""

    route, scope = "GET /access/{wanted}", None

    wanted: Scope
    name: Name | None = Field(None, description="For the model of this name, which need not exist.")


class Keys:
    """The API keys. Get it as `keys`, from a `Registry` or a `Client`.

    An admin manages the keys of their models, and a person their own. An application's key manages none.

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

    def create(
        self,
        name: str,
        scopes: Iterable[str],
        *,
        models: Iterable[str] | None = None,
        expires: timedelta | None = None,
        owner: str | None = None,
        actor: str | None = None,
        only_first: bool = False,
    ) -> str:
        """Create a key.

        Args:
            name: The name that audit records and the history will cite. Up to 63 letters, digits, `.`, `_` and `-`,
                starting with a letter.
            scopes: `all`, or any of `predict` (score rows), `read` (the models), `reports` (figures from people's
                rows), `metrics`, `audit` (records and replays), `outcomes` (send them), `develop` (make versions),
                `approve` (promote them) and `admin` (those two, keys and deletions).
            models: The names that the scopes hold for, in which `*` stands for any text. By default, the caller's.
            expires: How long it works. By default for ever, but without `admin` 90 days, which is then the most.
            owner: The person who answers for it, by their sign-on name if they have one. By default, the caller.
            actor: For a `Registry`, who does this. The default is `HONAM_ACTOR`, or else the system's user.
            only_first: Refuse if any key was ever created.

        Returns:
            The key's secret. Only its hash is stored, so it cannot be shown again.

        Raises:
            InputError: The name, a scope or a pattern is not valid, or there are no scopes.
            ForbiddenError: It would have more rights than the caller, or another owner, and the caller is no admin.
            ConflictError: The name was ever used, or `only_first` is set and a key exists.
        """
        request = CreateKeyRequest.of(
            name=name,
            scopes=names(scopes),
            models=names(models),
            expires_in_days=expires / timedelta(days=1) if isinstance(expires, timedelta) else expires,
            owner=owner,
            only_first=only_first,
        )
        return self._run(request, actor).secret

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
            Every key that the caller may manage, revoked ones included, oldest first.
        """
        return self._run(KeysRequest.of()).items


class KeyMethods(Methods):
    @property
    def keys(self) -> Keys:
        """The API keys, to `create`, `list` and `revoke`."""
        return Keys(self)

    def whoami(self) -> Caller:
        """Find who this caller is.

        Returns:
            The `actor` that the history would name, and their `rights`.
        """
        return self._run(MeRequest.of())

    def require_scope(self, scope: Scope, name: str | None = None) -> None:
        """Fail now, rather than after long work, unless this caller has a scope. A `Registry` has them all.

        Args:
            scope: Such as `admin`.
            name: The model that it must hold for.

        Raises:
            AuthenticationError, ForbiddenError, UnavailableError: As any call that needs the scope would.
        """
        self._run(RequireScopeRequest.of(wanted=scope, name=name))
