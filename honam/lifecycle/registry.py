"""`Registry`: the API, carried out on the database itself."""

from typing import cast

from honam.api.base import Api
from honam.api.operation import Operation, Result
from honam.lifecycle.context import Context, carry_out
from honam.lifecycle.protection import protect_all_if_asked
from honam.model.model import Model
from honam.records.rights import ALL_RIGHTS, Caller
from honam.records.rollouts import Rollout
from honam.storage.audit_reading import StoredPage
from honam.storage.database import open_database
from honam.storage.history import actor_or_default
from honam.storage.log.sealing import seal_if_able
from honam.storage.snapshot import resolve
from honam.storage.store import VersionStore


class Registry(Api):
    """A versioned store of models, with their aliases, history, API keys and audit records, opened by its database.

    It has every right but to approve a request. With a key in place of the database's password, a `Client` has the
    same methods.

    A registry can be shared by threads, and used on both sides of a fork. It pickles as its URL, password included.

    Args:
        url: `sqlite:///FILE` or `postgresql://USER:PASSWORD@HOST/DATABASE`. The default is `HONAM_DATABASE_URL`, or
            else `honam.db` in the working folder. A new SQLite file sets itself up.

    Raises:
        InputError: The URL is not of either form.
        UnavailableError: The database cannot be reached, needs `honam db upgrade`, or is from a newer release.

    Examples:
        >>> from honam import HONAMClassifier, Registry
        >>> from honam_training.simulated import simulated_credit
        >>> table = simulated_credit(500)
        >>> rows = table[["income", "debt_ratio", "sex"]]
        >>> model = HONAMClassifier(order=1, random_state=0).fit(rows, table["outcome"]).model_
        >>> registry = Registry("sqlite:///models.db")
        >>> registry.register("credit", model).id
        'credit@1'
        >>> registry.set_threshold("credit", 0.7, reason="New policy").id
        'credit@2'
        >>> registry.promote("credit@2", reason="Approved by the committee")
        Promotion(name='credit', alias='production', version=2, previous_version=1, changed=True, warnings=[])
        >>> registry.load("credit").target.threshold
        0.7
        >>> [event.action for event in registry.history("credit").items]
        ['promoted', 'thresholded', 'promoted', 'trained']
        >>> registry.close()
    """

    def __init__(self, url: str | None = None) -> None:
        self.database = open_database(url)
        self.location = self.database.url.render_as_string()
        self._store = VersionStore(self.database)
        protect_all_if_asked(self.database)

    def _run(self, request: Operation[Result], actor: str | None = None, idempotency_key: str | None = None) -> Result:
        caller = Caller(actor_or_default(actor), ALL_RIGHTS)
        context = Context(self._store, caller, self._store.load, self._rollout_of, idempotency_key=idempotency_key)
        result = carry_out(request, context)
        if request.writes():
            seal_if_able(self.database)
        return cast(Result, result.read(request.result_type()) if isinstance(result, StoredPage) else result)

    def _rollout_of(self, model_id: str) -> Rollout | None:
        return resolve(self.database, model_id).rollout

    def _model(self, model_id: str) -> Model:
        return self._store.load(model_id)

    def vacuum(self) -> None:
        """Shrink a SQLite registry's file, as after a prune.

        The file is rewritten, which needs free disk space of up to twice its new size. Decisions wait meanwhile.

        Raises:
            InputError: The registry is in PostgreSQL.
        """
        self.database.vacuum()

    def close(self) -> None:
        self.database.close()
