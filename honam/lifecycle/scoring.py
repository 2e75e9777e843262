"""Scores a request's rows with the version that it names or, under a canary, each row with its own."""

import logging
from collections.abc import Sequence
from hashlib import blake2b
from typing import TYPE_CHECKING, Any, NamedTuple

from honam.errors import ConflictError, HonamError, InputError
from honam.model.model import Model
from honam.records.ids import ModelId
from honam.records.rollouts import Rollout
from honam.schema.json_rows import json_rows
from honam.scoring.joining import Places, joined, naming_model
from honam.scoring.options import ScoringOptions
from honam.scoring.predictions import Predictions, with_audit_ids
from honam.scoring.results import RowId
from honam.scoring.scorer import ScoredRows, checked_ids
from honam.storage.audit import new_audit_ids
from honam.storage.snapshot import Resolution

if TYPE_CHECKING:
    import pandas as pd

# The other protocols promise one version's inputs and outputs, and a recorded batch is one version's.
CANARY_SOURCES = "/predict", "/explain", "Registry"

log = logging.getLogger(__name__)


class ScoringRequest(NamedTuple):
    """What every scoring route turns its own protocol into."""

    model: str
    """The id that the caller sent."""
    rows: "list[dict[str, Any]] | pd.DataFrame"
    """A large request's list is emptied once it is answered. A table that came as columns stays a frame."""
    ids: Sequence[RowId] | None
    options: ScoringOptions
    source: str
    """The route, for the audit record and the metrics."""
    record: bool
    pinned: str | None = None
    """The version that must answer, even if the alias has moved on."""
    body_bytes: int = 0
    """Over HTTP, by which a server bounds the rows that wait for a shadow."""

    def if_alias_moved(self, resolution: Resolution) -> "ScoringRequest | None":
        """The request for its pinned version by number, which no promotion covers. None if the alias names that."""
        return self._replace(model=self.pinned) if self.pinned and self.pinned != str(resolution.version) else None

    def require_approved(self, resolution: Resolution) -> None:
        if self.record and resolution.objection:
            raise ConflictError(*resolution.objection)

    def canary(self, resolution: Resolution) -> Rollout | None:
        """The one that it comes under, if any."""
        rollout = resolution.rollout
        return rollout if rollout and rollout.percent and not self.pinned and self.source in CANARY_SOURCES else None

    @property
    def is_what_if(self) -> bool:
        return self.options.attributions and not self.record

    def row_dicts(self) -> list[dict[str, Any]]:
        """A frame is converted on each call."""
        return self.rows if isinstance(self.rows, list) else json_rows(self.rows)[0]

    def by_row(self) -> "ScoringRequest":
        """As a rollout needs it, to split its rows or to keep them."""
        return self._replace(rows=self.row_dicts())

    def part(self, places: Places) -> "ScoringRequest":
        rows = self.row_dicts()
        ids = None if self.ids is None else [self.ids[place] for place in places]
        return self._replace(rows=[rows[place] for place in places], ids=ids)


class Loaded(NamedTuple):
    version: ModelId
    model: Model
    sha256: str


class Part(NamedTuple):
    """The rows that one version decided."""

    decider: Loaded
    resolution: Resolution
    request: ScoringRequest
    scored: ScoredRows
    places: Places | None = None
    """None if they are all the rows."""


class Answer(NamedTuple):
    predictions: Predictions
    parts: Sequence[Part]
    kept: int = 0
    """How many of a canary's rows stayed with the champion."""


def answer(request: ScoringRequest, resolution: Resolution, champion: Loaded, challenger: Loaded | None) -> Answer:
    """Under a canary, the `challenger` is None if it cannot be loaded."""
    if not (canary := request.canary(resolution)):
        scored = score(champion.model, request)
        return Answer(scored.predictions, [Part(champion, resolution, request, scored)])
    request = request.by_row()
    chosen = chosen_rows(canary, request.ids, len(request.rows))
    parts: list[Part] = []
    if chosen and challenger:
        # A canary changes no refusal, so no caller comes to rely on it, and it can be stopped at any time.
        champion.model.scorer.encoder.encode(request.rows, strict=request.options.strict)
        own = resolution._replace(version=challenger.version, promotion_id=canary.event)
        parts = _challengers_part(challenger, own, request, chosen)
    taken = {place for part in parts for place in part.places or ()}
    if not parts or len(taken) < len(request.rows):
        rest = [place for place in range(len(request.rows)) if place not in taken]
        parts.insert(0, _part(champion, resolution, request, rest))
    predictions = joined([(part.places or (), part.scored.predictions) for part in parts])
    return Answer(predictions, parts, kept=len(chosen) - len(taken))


def chosen_rows(canary: Rollout, ids: Sequence[RowId] | None, rows: int) -> list[int]:
    """Each id has a fixed place from 0 to 100 for a challenger, so raising its share moves nobody back."""

    def place_of(row_id: RowId) -> float:
        digest = blake2b(f"{canary.challenger} {row_id}".encode(errors="surrogatepass"), digest_size=6).digest()
        return 100 * int.from_bytes(digest) / 2**48

    checked = [] if ids is None else checked_ids(ids, rows)
    return [row for row, row_id in enumerate(checked) if place_of(row_id) < (canary.percent or 0)]


def acceptable_rows(model: Model, rows: list[dict[str, Any]], *, strict: bool) -> list[int]:
    """The places of those that a model does not refuse."""

    def accepts(some: list[dict[str, Any]]) -> bool:
        try:
            model.scorer.encoder.encode(some, strict=strict)
        except InputError:
            return False
        return True

    return list(range(len(rows))) if accepts(rows) else [place for place, row in enumerate(rows) if accepts([row])]


def cause_for_log(error: Exception) -> object:
    """Its message may quote the rows, and inputs must never reach a log."""
    return error.code if isinstance(error, HonamError) else type(error)


def _challengers_part(
    challenger: Loaded, resolution: Resolution, request: ScoringRequest, chosen: Places
) -> list[Part]:
    """Of the chosen rows that it can take. Whatever goes wrong, the champion can still answer."""
    try:
        taken = acceptable_rows(challenger.model, request.part(chosen).row_dicts(), strict=request.options.strict)
        return [_part(challenger, resolution, request, [chosen[place] for place in taken])] if taken else []
    except InputError:  # an option that only the champion has
        return []
    except Exception as error:
        log.error("%s failed, so its rows stay with the champion: %s", challenger.version, type(error))
        return []


def _part(decider: Loaded, resolution: Resolution, request: ScoringRequest, places: Places) -> Part:
    own = request.part(places)
    scored = score(decider.model, own)
    return Part(decider, resolution, own, scored._replace(predictions=naming_model(scored.predictions)), places)


def score(model: Model, request: ScoringRequest) -> ScoredRows:
    """Results that will be recorded get their audit ids here. A what-if explanation's are null."""
    try:
        scored = model.scorer.score_rows(model.id, request.rows, request.ids, request.options)
    except InputError as error:
        if not (isinstance(request.rows, list) or error.rows):
            # A frame is read by column. Row by row, the error is the one that JSON would get.
            model.scorer.encoder.encode(request.row_dicts())
        raise
    if not (request.record or request.options.attributions):
        return scored
    rows = len(request.rows)
    audit_ids: list[str | None] = [*new_audit_ids(rows)] if request.record else [None] * rows
    return ScoredRows(with_audit_ids(scored.predictions, audit_ids), scored.input_warnings, scored.backend)
