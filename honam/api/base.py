"""`Api`: every method, and the list of the operations behind them."""

from abc import abstractmethod
from typing import Any, Self

from honam.api import (
    alerts,
    aliases,
    approvals,
    audit,
    combining,
    decisions,
    keys,
    proofs,
    reports,
    rollouts,
    variants,
    versions,
)
from honam.api.operation import Operation

MODULES = decisions, versions, aliases, approvals, rollouts, variants, combining, reports, alerts, audit, proofs, keys
OPERATIONS: list[type[Operation[Any]]] = [
    declared
    for module in MODULES
    for declared in vars(module).values()
    if "route" in getattr(declared, "__dict__", ()) and declared.__module__ == module.__name__
]


class Api(
    decisions.DecisionMethods,
    versions.VersionMethods,
    aliases.AliasMethods,
    approvals.ApprovalMethods,
    rollouts.RolloutMethods,
    alerts.AlertMethods,
    variants.VariantMethods,
    combining.CombiningMethods,
    reports.ReportMethods,
    audit.AuditMethods,
    proofs.ProofMethods,
    keys.KeyMethods,
):
    """The methods of a `Registry`, which carries each out on its database, and of a `Client`, which asks a server.

    A version never changes. Its id is `NAME@NUMBER`. An alias, as in `credit@staging`, names one version at a time, and
    a name alone means `NAME@production`. Any method raises `InputError` for a malformed argument, and
    `UnavailableError` if the database or the server cannot be reached.
    """

    location: str
    """The address of the database or of the server, without any password."""

    @abstractmethod
    def close(self) -> None:
        """Close the connections. A `with` block does this on leaving."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
