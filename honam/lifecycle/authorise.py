"""Checks a request against its caller's scopes and model patterns. Every route's request comes through here."""

from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, select

from honam.api.alerts import AcknowledgeRequest
from honam.api.approvals import AboutRequest
from honam.api.operation import Operation
from honam.lifecycle.approvals import name_of_request, unknown_request
from honam.lifecycle.context import Context
from honam.records.ids import ModelId, unknown_audit_id
from honam.records.rights import EVERY_MODEL, Caller
from honam.storage.alerts import read_alert, unknown_alert
from honam.storage.sql_schema import audit_records
from honam.storage.versions import model_names


def authorised(request: Operation[Any], context: Context) -> Context:
    """The context, narrowed to what its caller may see. What lies outside all their patterns seems not to exist."""
    caller, accepted, further = context.caller, request.accepted_scopes(), request.further_scopes()
    for scope in further:
        caller.require(scope)
    if not accepted or all(patterns == [EVERY_MODEL] for patterns in caller.rights.values()):
        return replace(context, scopes=list(caller.rights))
    for model_id in request.model_ids():
        if not (request.makes_name and model_id == getattr(request, "name", None)):
            caller.require_model(model_id, *accepted)
    with context.database.transaction() as connection:
        named = [ModelId.parse(each).name for each in request.model_ids()] + _implied_names(connection, request, caller)
        known = model_names(connection)
    needed = [accepted, *([scope] for scope in further)]
    for scopes in needed:
        caller.require(*scopes, names=[EVERY_MODEL] if request.spans_registry else named)

    def is_allowed(name: str) -> bool:
        return all(any(caller.may(scope, name) for scope in scopes) for scopes in needed)

    names = None if is_allowed(EVERY_MODEL) else list(filter(is_allowed, known))
    return replace(context, scopes=caller.scopes_for(*named or [EVERY_MODEL]), names=names)


def _implied_names(connection: Connection, request: Operation[Any], caller: Caller) -> list[str]:
    """The model of a decision, an alert or a request for approval, which is asked for by its own id."""
    if isinstance(request, AboutRequest):
        name, absence = name_of_request(connection, request.request_id), unknown_request(request.request_id)
    elif isinstance(request, AcknowledgeRequest):
        name, absence = read_alert(connection, request.alert_id).name or EVERY_MODEL, unknown_alert(request.alert_id)
    elif audit_id := getattr(request, "audit_id", None):
        name = connection.scalar(select(audit_records.c.name).filter_by(audit_id=audit_id)) or ""
        absence = unknown_audit_id(audit_id)
    else:
        return []
    if not (name and caller.sees(name)):
        raise absence
    return [name]
