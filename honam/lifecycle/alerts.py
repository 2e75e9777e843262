"""Listing and acknowledging alerts."""

from honam.api.alerts import AcknowledgeRequest, AlertsRequest, CheckRequest
from honam.errors import ConflictError
from honam.lifecycle.checks import CHECKS, stop_canaries_past_limits, tidy
from honam.lifecycle.context import Context, carry_out
from honam.records.alerts import Alert
from honam.records.pages import Page
from honam.records.stored_types import EventDetails
from honam.storage import alerts, versions
from honam.storage.history import record_event


@carry_out.register
def list_alerts(request: AlertsRequest, context: Context) -> Page[Alert]:
    with context.database.transaction() as connection:
        if request.model:
            versions.require_name(connection, request.model)
        names = [request.model] if request.model else context.names
        return alerts.list_alerts(connection, names, request.status, limit=request.limit, cursor=request.cursor)


@carry_out.register
def acknowledge(request: AcknowledgeRequest, context: Context) -> Alert:
    with context.database.change(announce=False) as connection:
        alert = alerts.read_alert(connection, request.alert_id)
        if alert.acknowledged_by:
            raise ConflictError(
                "alert_acknowledged", f"{alert.acknowledged_by} has acknowledged alert {alert.id} already."
            )
        # Not its message, whose figures are not for all who can read the history.
        details: EventDetails = {"alert": alert.id, "summary": alert.kind.replace("_", " ")}
        record_event(
            connection, "acknowledged", actor=context.actor, reason=request.reason, name=alert.name, details=details
        )
        alerts.mark_acknowledged(connection, alert.id, str(context.actor), request.reason)
        return alerts.read_alert(connection, alert.id)


@carry_out.register
def check_now(request: CheckRequest, context: Context) -> Page[Alert]:
    raised = [alert for check in (stop_canaries_past_limits, *CHECKS.values()) for alert in check(context.store)]
    tidy(context.store)
    return Page(raised, None)
