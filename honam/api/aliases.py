"""Moving aliases, and the history of every change."""

from collections.abc import Iterable
from datetime import datetime
from typing import Annotated

from pydantic import Field

from honam.api.operation import Alias, Id, Listing, Methods, Name, Operation, Reason, Time, names
from honam.api.versions import DescribeRequest
from honam.records.entries import Event, Promotion
from honam.records.ids import PRODUCTION, ModelId
from honam.records.pages import DEFAULT_PAGE, Page

Accept = Annotated[
    list[str],
    Field(default_factory=list, max_length=20, description="The codes of the warnings to accept.", examples=[[]]),
]


class PromotionRequest(Operation[Promotion]):
    """Point an alias at a version, if each warning of what that undoes is accepted. Workers follow within a second.

    On a protected name it moves nothing, and answers 202 with a `request`. Only there is `develop` enough.
    """

    route, scope, other_scope = "PUT /models/{name}/aliases/{alias}", "approve", "develop"

    name: Name
    alias: Alias
    version: int = Field(ge=1, lt=10**9, examples=[2])
    reason: Reason
    replaces: int | None = Field(
        None, description="Refuse unless the alias still names this number; 0 for a new alias.", examples=[None]
    )
    accept: Accept


class PreviewPromotionRequest(Operation[Promotion]):
    """What promoting this version would replace, how the two differ, and what it would undo. Nothing changes."""

    route, scope = "GET /models/{id}/promotion-preview", "read"

    id: Id
    alias: Alias = PRODUCTION


class RemoveAliasRequest(Operation[None]):
    """Remove any alias but `production`. Its history stays."""

    route, scope = "DELETE /models/{name}/aliases/{alias}", "approve"

    name: Name
    alias: Alias
    reason: Reason


class AliasRequest(Operation[Event]):
    """The promotion that was in force `at` a time, or is now: which version the alias named, by whom and why."""

    route, scope = "GET /models/{name}/aliases/{alias}", "read"

    name: Name
    alias: Alias
    at: Time | None = None


class ModelHistoryRequest(Listing, Operation[Page[Event]]):
    """Who trained, masked, promoted or rolled back what, newest first."""

    route, scope = "GET /models/{name}/history", "read"

    name: Name


class HistoryRequest(Listing, Operation[Page[Event]]):
    """Every change to the registry, keys and prunes included, newest first."""

    route, scope = "GET /history", "audit"


class AliasMethods(Methods):
    def promote(
        self,
        model_id: str,
        *,
        reason: str,
        alias: str = PRODUCTION,
        actor: str | None = None,
        replaces: int | None = None,
        accept: Iterable[str] = (),
    ) -> Promotion:
        """Point an alias at a version. To roll back, promote the earlier version.

        The version is first loaded and made to explain a row, so one that cannot be served is never promoted. Servers
        follow within a second. On a protected name the alias does not move: the result has a `request`, for others
        to approve.

        Args:
            model_id: The version: `NAME@VERSION`, `NAME@ALIAS`, or `NAME` for `NAME@production`.
            reason: Why, for the history.
            alias: The alias to create or move.
            actor: For a `Registry`, who does this. The default is `HONAM_ACTOR`, or else the system's user.
            replaces: Refuse unless the alias still names this number, as `preview_promotion` found. 0 means that it
                must not exist yet.
            accept: The code of each warning that `preview_promotion` gives, to promote in spite of it.

        Returns:
            The version that the alias names now, the one that it named before, their `differences`, and the `warnings`
            that were accepted, which go in the history.

        Raises:
            NotFoundError: There is no such model, version or alias.
            ModelFileError: The stored file is damaged, or from a newer release.
            InputError: The alias is not a valid name, or the reason is empty.
            ConflictError: A warning is not accepted, or the alias does not name `replaces`, or differs from an existing
                one only by letter case.
        """
        name, selector = ModelId.parse(model_id)
        number = selector if isinstance(selector, int) else self._run(DescribeRequest.of(id=model_id)).version
        request = PromotionRequest.of(
            name=name, alias=alias, version=number, reason=reason, replaces=replaces, accept=names(accept)
        )
        return self._run(request, actor)

    def preview_promotion(self, model_id: str, *, alias: str = PRODUCTION) -> Promotion:
        """Find what `promote` would replace, how the two differ, and what it would undo. Nothing changes.

        Args:
            model_id: The version: `NAME@VERSION`, `NAME@ALIAS`, or `NAME` for `NAME@production`.
            alias: The alias that would be created or moved.

        Returns:
            What `promote` would, with its `differences` and `warnings`.

        Raises:
            NotFoundError: There is no such model, version or alias.
            ConflictError: The alias differs from an existing one only by letter case.
        """
        return self._run(PreviewPromotionRequest.of(id=model_id, alias=alias))

    def remove_alias(self, name: str, alias: str, *, reason: str, actor: str | None = None) -> None:
        """Remove an alias. Its history stays.

        Args:
            name: The model's name.
            alias: The alias.
            reason: Why, for the history.
            actor: For a `Registry`, who does this. The default is `HONAM_ACTOR`, or else the system's user.

        Raises:
            NotFoundError: There is no such model or alias.
            ConflictError: The alias is `production`, which can be moved but not removed.
            InputError: The reason is empty.
        """
        self._run(RemoveAliasRequest.of(name=name, alias=alias, reason=reason), actor)

    def promotion(self, name: str, alias: str = PRODUCTION, *, at: datetime | None = None) -> Event:
        """Find which version an alias named at a time, who promoted it and why.

        Args:
            name: The model's name.
            alias: The alias.
            at: The time, in UTC unless it has a zone. The default is now.

        Returns:
            The promotion or rollback that was in force.

        Raises:
            NotFoundError: There is no such model, or the alias named no version then.
        """
        return self._run(AliasRequest.of(name=name, alias=alias, at=at))

    def history(self, name: str | None = None, *, limit: int = DEFAULT_PAGE, cursor: str | None = None) -> Page[Event]:
        """List the changes to the registry, newest first.

        Args:
            name: Only this model's events. The default is all events, those of keys and prunes included.
            limit: The most items on the page, from 1 to 1,000.
            cursor: The `next` of the page before, or None for the first page.

        Returns:
            One page of events.

        Raises:
            NotFoundError: There is no model of that name.
            InputError: The limit or the cursor is not valid.
        """
        if name is None:
            return self._run(HistoryRequest.of(limit=limit, cursor=cursor))
        return self._run(ModelHistoryRequest.of(name=name, limit=limit, cursor=cursor))
