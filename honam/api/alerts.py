"""Alerts, and the checks that raise them."""

from pydantic import Field

from honam.api.operation import Listing, Methods, Name, Operation, Reason, SerialNumber
from honam.records.alerts import Alert, AlertStatus
from honam.records.pages import DEFAULT_PAGE, Page


class AlertsRequest(Listing, Operation[Page[Alert]]):
    """What the checks have found, newest first."""

    route, scope, other_scope = "GET /alerts", "reports", "approve"

    model: Name | None = Field(None, description="Only this name's.")
    status: AlertStatus | None = None


class AcknowledgeRequest(Operation[Alert]):
    """Say that an alert has been looked at, and what was decided. This goes in the history."""

    route, scope = "POST /alerts/{alert_id}/acknowledge", "approve"

    alert_id: SerialNumber
    reason: Reason


class CheckRequest(Operation[Page[Alert]]):
    """Run every check now, as servers do on a schedule, and give the new alerts. A canary past a limit is stopped."""

    route, scope, spans_registry, is_heavy = "POST /alerts/check", "admin", True, True


class Alerts:
    """What the scheduled checks have found. Get it as `alerts`, from a `Registry` or a `Client`.

    Args:
        api: That registry or client.

    Examples:
        >>> from honam import Registry
        >>> with Registry("sqlite:///alerts.db") as registry:
        ...     registry.alerts.check().items, registry.alerts.list(status="open").items
        ([], [])
    """

    def __init__(self, api: Methods) -> None:
        self._run = api._run

    def list(
        self,
        name: str | None = None,
        *,
        status: AlertStatus | None = None,
        limit: int = DEFAULT_PAGE,
        cursor: str | None = None,
    ) -> Page[Alert]:
        """List the alerts, newest first.

        Args:
            name: Only this model's.
            status: Only those that are `open`, or `acknowledged`.
            limit: The most items on the page, from 1 to 1,000.
            cursor: The `next` of the page before, or None for the first page.

        Returns:
            One page of alerts.
        """
        return self._run(AlertsRequest.of(model=name, status=status, limit=limit, cursor=cursor))

    def acknowledge(self, alert_id: int, *, reason: str, actor: str | None = None) -> Alert:
        """Say that an alert has been looked at. It is not raised again while its cause lasts.

        Args:
            alert_id: Its id.
            reason: What was found or decided, for the history.
            actor: For a `Registry`, who does this. The default is `HONAM_ACTOR`, or else the system's user.

        Returns:
            The alert.

        Raises:
            NotFoundError: There is no such alert.
            ConflictError: It has been acknowledged already.
        """
        return self._run(AcknowledgeRequest.of(alert_id=alert_id, reason=reason), actor)

    def check(self) -> Page[Alert]:
        """Run every check now, as servers do on a schedule. A canary that is past a limit is stopped.

        Returns:
            The alerts that this raised, on one page.
        """
        return self._run(CheckRequest.of())


class AlertMethods(Methods):
    @property
    def alerts(self) -> Alerts:
        """The alerts, to `list` and `acknowledge`, and to `check` for."""
        return Alerts(self)
