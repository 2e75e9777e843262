"""Trying a challenger on callers' own rows, as a shadow or a canary."""

from collections.abc import Iterable
from typing import Self

from pydantic import Field, model_validator

from honam.api.aliases import Accept
from honam.api.operation import Methods, Name, Operation, OptionalReason, Reason, names
from honam.api.versions import DescribeRequest
from honam.errors import InputError
from honam.records.entries import Promotion
from honam.records.ids import ModelId
from honam.records.pages import Page
from honam.records.rollouts import Rollout, RolloutReport, RolloutStart


class StartRolloutRequest(Operation[RolloutStart]):
    """Put a version on trial beside production, or change its share. Workers follow within a second.

    On a protected name a canary changes nothing yet, and answers 202 with a `request`. Only there is `develop` enough.
    """

    route, scope, other_scope = "POST /models/{name}/rollout", "approve", "develop"

    name: Name
    version: int = Field(ge=1, lt=10**9, examples=[2])
    reason: Reason
    shadow: bool = Field(False, description="It scores what callers send, and decides nothing.", examples=[True])
    percent: float | None = Field(None, gt=0, le=100, description="It decides this share of ids.", examples=[None])
    accept: Accept
    max_ratio_drop: float | None = Field(None, ge=0, le=1, description="0.1 at first.", examples=[None])
    max_loss_rise: float | None = Field(None, ge=0, le=100, description="0.1 at first.", examples=[None])
    max_approval_change: float | None = Field(None, ge=0, le=1, description="0.3 at first.", examples=[None])

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        if self.shadow == (self.percent is not None):
            raise InputError("invalid_request", "A rollout is either a `shadow`, or a canary with a `percent`.")
        return self


class RolloutRequest(Operation[RolloutReport]):
    """The name's latest rollout: champion beside challenger, on the decisions that both have scored."""

    route, scope, is_heavy = "GET /models/{name}/rollout", "reports", True

    name: Name


class RolloutsRequest(Operation[Page[Rollout]]):
    """The rollouts that are running, on one page."""

    route, scope, other_scope = "GET /rollouts", "read", "approve"

    model: Name | None = Field(None, description="Only this name's.")


class FinishRolloutRequest(Operation[Promotion]):
    """Promote the challenger. On a protected name that is a 202, unless one approver may finish an approved canary."""

    route, scope, other_scope = "POST /models/{name}/rollout/finish", "approve", "develop"

    name: Name
    reason: OptionalReason = None
    accept: Accept


class StopRolloutRequest(Operation[Rollout]):
    """Give every caller back to the champion. It needs nobody's approval."""

    route, scope = "POST /models/{name}/rollout/stop", "approve"

    name: Name
    reason: OptionalReason = None


class Rollouts:
    """Trials of a challenger beside the version in production. Get it as `rollouts`, from a `Registry` or a `Client`.

    A name has one at a time. Each method raises `NotFoundError` if there is no such model, or no rollout to act on.

    Args:
        api: That registry or client.

    Examples:
        >>> from honam import HONAMClassifier, Registry
        >>> from honam_training.simulated import simulated_credit
        >>> table = simulated_credit(500)
        >>> model = HONAMClassifier(order=1, random_state=0).fit(table[["debt_ratio"]], table["outcome"]).model_
        >>> with Registry("sqlite:///rollouts.db") as registry:
        ...     version = registry.register("credit", model)
        ...     challenger = registry.set_threshold("credit", 0.6, reason="New policy").id
        ...     registry.rollouts.start(challenger, percent=10, reason="A first tenth").rollout.summary
        ...     registry.rollouts.finish("credit").version
        'credit@2 is running as a 10% canary, beside credit@1.'
        2
    """

    def __init__(self, api: Methods) -> None:
        self._run = api._run

    def start(
        self,
        model_id: str,
        *,
        reason: str,
        shadow: bool = False,
        percent: float | None = None,
        accept: Iterable[str] = (),
        max_ratio_drop: float | None = None,
        max_loss_rise: float | None = None,
        max_approval_change: float | None = None,
        actor: str | None = None,
    ) -> RolloutStart:
        """Put a version on trial. For the one that is on trial already, change its share, and keep its results.

        Args:
            model_id: The challenger: `NAME@VERSION` or `NAME@ALIAS`.
            reason: Why, for the history.
            shadow: It scores each recorded decision, and decides nothing.
            percent: In place of that, it decides for this share of callers' ids, such as 10.
            accept: For a canary, the code of each warning that `preview_promotion` gives.
            max_ratio_drop, max_loss_rise, max_approval_change: What stops a canary, as `CanaryLimits` describes them.
                One that is not given stays as it is.
            actor: For a `Registry`, who does this. The default is `HONAM_ACTOR`, or else the system's user.

        Returns:
            The `rollout` or, for a canary on a protected name, a `request` for others to approve.

        Raises:
            InputError: It is not one of a shadow and a canary, or the two versions predict different things.
            ConflictError: Another version is on trial, this one is in production, or a warning is not accepted.
        """
        name, selector = ModelId.parse(model_id)
        request = StartRolloutRequest.of(
            name=name,
            version=selector if isinstance(selector, int) else self._run(DescribeRequest.of(id=model_id)).version,
            reason=reason,
            shadow=shadow,
            percent=percent,
            accept=names(accept),
            max_ratio_drop=max_ratio_drop,
            max_loss_rise=max_loss_rise,
            max_approval_change=max_approval_change,
        )
        return self._run(request, actor)

    def list(self, name: str | None = None) -> Page[Rollout]:
        """List the rollouts that are running.

        Args:
            name: Only this model's.

        Returns:
            All of them, on one page.
        """
        return self._run(RolloutsRequest.of(model=name))

    def show(self, name: str) -> RolloutReport:
        """Set the champion beside the challenger, on the latest 10,000 decisions that both have scored.

        Args:
            name: The model's name.

        Returns:
            The report of its latest rollout, whether or not that has ended.
        """
        return self._run(RolloutRequest.of(name=name))

    def finish(
        self, name: str, *, reason: str | None = None, accept: Iterable[str] = (), actor: str | None = None
    ) -> Promotion:
        """Promote the challenger as `production`.

        Args:
            name: The model's name.
            reason: Why, for the history.
            accept: As for `promote`. The warnings that were accepted for the canary still are.
            actor: For a `Registry`, who does this. The default is `HONAM_ACTOR`, or else the system's user.

        Returns:
            What `promote` does, so on a protected name it may have a `request`.
        """
        return self._run(FinishRolloutRequest.of(name=name, reason=reason, accept=names(accept)), actor)

    def stop(self, name: str, *, reason: str | None = None, actor: str | None = None) -> Rollout:
        """End a rollout, and leave the champion in production.

        Args:
            name: The model's name.
            reason: Why, for the history.
            actor: For a `Registry`, who does this. The default is `HONAM_ACTOR`, or else the system's user.

        Returns:
            The rollout.
        """
        return self._run(StopRolloutRequest.of(name=name, reason=reason), actor)


class RolloutMethods(Methods):
    @property
    def rollouts(self) -> Rollouts:
        """Shadows and canaries, to `start`, `list`, `show`, `finish` and `stop`."""
        return Rollouts(self)
