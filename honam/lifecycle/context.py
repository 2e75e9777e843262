"""`carry_out`, and all that it is given beside a request."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import singledispatch
from typing import TYPE_CHECKING, Any

from honam.api.operation import Operation
from honam.model.model import Model
from honam.records.actors import Actor
from honam.records.rights import SCOPES, Caller, Scope
from honam.records.rollouts import Rollout
from honam.storage.database import Database
from honam.storage.store import VersionStore

if TYPE_CHECKING:
    from honam.reports.rows.reviewed import Reviewed


@dataclass(frozen=True)
class Context:
    """Who is asking, of which registry.

    Attributes:
        store: The stored versions.
        caller: Who, with their rights.
        served: Gives a version's model, ready to score. A server's comes from its cache, under its limits.
        rollout_of: Gives the rollout that an id's callers come under, if one is running.
        scopes: Those that hold for the request's models. The ones that an operation declares have been checked.
        names: The only models that a list or a search may hold, or None for all.
        enforce: Raises `LimitError` if an amount is past the server's setting of that name.
        strict: For a request that does not say.
        idempotency_key: The caller's, for a request that records.
    """

    store: VersionStore
    caller: Caller
    served: Callable[[str], Model]
    rollout_of: Callable[[str], Rollout | None]
    scopes: Collection[Scope] = SCOPES
    names: list[str] | None = None
    enforce: Callable[[str, int, str], None] = lambda setting, amount, noun: None
    strict: bool = True
    idempotency_key: str | None = None

    @property
    def database(self) -> Database:
        return self.store.database

    @property
    def actor(self) -> Actor:
        return self.caller.actor

    def reviewed(self, model_id: str) -> "Reviewed":
        from honam.reports.rows.reviewed import Reviewed  # imports pandas, which a server that only scores does without

        return Reviewed.of(self.store, model_id)


@singledispatch
def carry_out(request: Operation[Any], context: Context) -> Any:
    """The request's result, from the function that is registered for its class."""
    raise NotImplementedError(type(request).__name__)
