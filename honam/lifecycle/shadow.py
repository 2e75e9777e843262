"""During a rollout, each recorded decision is also scored by the version that did not make it."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any, NamedTuple

import msgspec

from honam.arrays import plain
from honam.errors import HonamError, InputError
from honam.lifecycle.scoring import Answer, acceptable_rows, cause_for_log
from honam.records.description import input_names
from honam.records.ids import ModelId
from honam.records.rollouts import Rollout
from honam.schema.binding import MAX_CHARACTERS
from honam.schema.values import normalise_text
from honam.scoring.json_types import ResultDict
from honam.scoring.options import ScoringOptions
from honam.storage.audit import Submission
from honam.storage.shadows import NewShadow, store_shadows
from honam.storage.store import VersionStore
from honam.storage.traffic import Tallied, add_counts

log = logging.getLogger(__name__)


class Pairing(NamedTuple):
    """What rows must share to be shadowed together."""

    rollout: int
    decider: str
    other: str
    strict: bool

    def counted(self, rows: int, taken: int | None) -> dict[Tallied, int]:
        """`taken` is None if the shadow failed, or never saw them."""
        counts = {"dropped": rows} if taken is None else {"shadowed": taken, "refused": rows - taken}
        return {Tallied(self.decider.partition("@")[0], self.rollout, kind): count for kind, count in counts.items()}


Decided = tuple[str, dict[str, Any]]
"""An audit id, and the whole row that the caller sent."""


def count_rows(counts: Counter[Tallied], rollout: Rollout, answered: Answer) -> None:
    for part in answered.parts:
        side = "champion" if part.decider.model.id == rollout.champion else "challenger"
        counts[Tallied(rollout.name, rollout.id, side)] += len(part.scored.predictions)
    if answered.kept:
        counts[Tallied(rollout.name, rollout.id, "kept")] += answered.kept


def shadow_work(rollout: Rollout, answered: Answer, submission: Submission) -> Iterator[tuple[Pairing, list[Decided]]]:
    records = iter(submission.records)
    for decider, _, request, _, _ in answered.parts:
        own = str(decider.model.id)
        other = rollout.challenger if own == rollout.champion else rollout.champion
        decided = [(record.audit_id, row) for row, record in zip(request.row_dicts(), records, strict=False)]
        yield Pairing(rollout.id, own, other, request.options.strict), decided


class Shadow:
    """Scores one `Pairing`'s rows. Its model is its own, and takes no place in a server's cache or on its GPU."""

    def __init__(self, store: VersionStore, pairing: Pairing) -> None:
        self._database, self._pairing, self._model = store.database, pairing, store.load(pairing.other)
        decider, other = store.describe(pairing.decider), store.describe(pairing.other)
        wanted = {*self._model.schema.inputs, *decider.named_protected, *other.named_protected}
        self._other_keys = set(map(normalise_text, wanted.difference(input_names(decider.schema))))

    def run(self, decided: Sequence[Decided]) -> int:
        """Score and store, and return how many rows it could take."""
        try:
            results = self._results(decided)
        except InputError:
            taken = acceptable_rows(self._model, [row for _, row in decided], strict=self._pairing.strict)
            decided = [decided[place] for place in taken]
            results = self._results(decided)
        is_wanted = cache(lambda key: normalise_text(str(key)) in self._other_keys)
        shadows = []
        for (audit_id, row), result in zip(decided, results, strict=True):
            others = {key: cell for key, cell in row.items() if is_wanted(key) and _is_plain(cell)}
            shadows.append(NewShadow(audit_id, result["score"], _json(result["prediction"]), _json(others)))
        if shadows:
            store_shadows(
                self._database, self._pairing.rollout, int(ModelId.parse(self._pairing.other).selector), shadows
            )
        return len(shadows)

    def _results(self, decided: Sequence[Decided]) -> list[ResultDict]:
        options = ScoringOptions(contributions=False, strict=self._pairing.strict)
        return self._model.scorer.answer(None, [row for _, row in decided], None, options).to_dict()["results"]


def shadow_now(store: VersionStore, rollout: Rollout, answered: Answer, submission: Submission) -> None:
    """For a `Registry`, which has no background. The decisions are committed, so nothing here may fail them."""
    counts = Counter[Tallied]()
    count_rows(counts, rollout, answered)
    for pairing, decided in shadow_work(rollout, answered, submission):
        taken = None
        with logging_failure(pairing):
            taken = Shadow(store, pairing).run(decided)
        counts.update(pairing.counted(len(decided), taken))
    with suppress(HonamError):
        add_counts(store.database, counts)


@contextmanager
def logging_failure(pairing: Pairing) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        log.warning("%s could not shadow some decisions: %s", pairing.other, cause_for_log(error))


def _is_plain(cell: object) -> bool:
    """Nothing has checked a protected column that no version reads."""
    return len(cell) <= MAX_CHARACTERS if isinstance(cell, str) else not isinstance(cell, list | dict)


def _json(value: object) -> str:
    return msgspec.json.encode(value, enc_hook=plain).decode()
