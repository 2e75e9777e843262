"""Where a file starts with an earlier one's rows, each keeps its side, so neither version saw a held-out one."""

from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from honam.arrays import Bools
from honam.errors import InputError
from honam.model.model import Model
from honam.records.entries import VersionDetail
from honam.reports.holdout import Holdout
from honam.reports.rows.overlap import are_training_rows
from honam.schema.target import Target
from honam_training import splits
from honam_training.job import Job


class Draw(NamedTuple):
    """How one job split its file."""

    rows: int
    seed: int | None
    """None if it had a test file, and so held none of these out."""


class EarlierSplit:
    """The split of `root`, which is a trained version. Only its `model` can show that the rows are the same.

    Attributes:
        record: Once the split has been found in the new file, what lets the next retrain find it again.
    """

    def __init__(self, root: VersionDetail, model: Model | None, job: Job) -> None:
        self._root, self._model, self._job = root, model, job
        self.record: dict[str, Any] = {}

    def extended(self, rows: Holdout, held_out: Bools) -> Bools:
        """`held_out` [rows] is the new job's own draw."""
        root, draws = self._root, _draws(self._root)
        count, seed = draws[-1]
        if not self._model or self._job.test or self._job.order_by or not 0 < count <= len(rows) - (seed is None):
            return held_out
        was_held_out = np.zeros(0, bool)
        for draw in draws:
            earlier = rows.take(np.arange(draw.rows))
            was_held_out = _continued(was_held_out, _drawn(draw, earlier, self._model.target), earlier)
        with suppress(InputError):  # these rows may lack its inputs
            if are_training_rows(self._model, None, rows.take(np.flatnonzero(~was_held_out))):
                self.record = {"extends": root.id, "draws": list(map(list, draws))}
        return _continued(was_held_out, held_out, rows) if self.record else held_out


def _draws(root: VersionDetail) -> list[Draw]:
    """Oldest first: those of the files that its own continued, and then its own."""
    counts = root.training.get("rows", {})
    if "test_data" in root.training:
        own = Draw(counts.get("train", 0), None)
    else:
        own = Draw(counts.get("train", 0) + counts.get("test", 0), root.setting("seed") or 0)
    return [*map(Draw._make, root.retrained.get("draws", [])), own]


def _drawn(draw: Draw, rows: Holdout, target: Target) -> Bools:
    if draw.seed is None:
        return np.zeros(draw.rows, bool)
    rng = np.random.default_rng(draw.seed)
    return splits.stratified(rows.outcomes, target, rng) if rows.groups is None else splits.by_group(rows.groups, rng)


def _continued(earlier: Bools, held_out: Bools, rows: Holdout) -> Bools:
    """`held_out` [rows], but whoever has a row among the first ones stays on the side that `earlier` gave it."""
    people = np.arange(len(rows)) if rows.groups is None else rows.groups
    known = people[: len(earlier)]
    return np.where(np.isin(people, known), np.isin(people, known[earlier]), held_out)
