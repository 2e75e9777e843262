"""Records a batch's decisions in a registry, a part at a time, so that one which was interrupted can be resumed.

Each part's idempotency key follows from the file and the version. So running the batch again records only the parts
that were not recorded, and gives the others their first audit ids.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from honam.api.decisions import BATCH_LIFETIME, RecordedPart
from honam.errors import ConflictError, InputError
from honam.model.model import Model
from honam.records.ids import WHOLE_FLOAT, ModelId
from honam.schema.binding import bind
from honam.schema.outcome_reader import id_text
from honam.schema.series import cells_of
from honam.schema.values import CellError
from honam.scoring.dispatch import TOLERANCE
from honam_training.fingerprints import fingerprint

if TYPE_CHECKING:
    from honam.api.base import Api

PART_ROWS = 5000
MAX_ID_CHARACTERS = 256


def ids_of(cells: "pd.Series[Any]") -> list[str]:
    """As outcomes are matched by. Raises `InputError`, with the row's place."""
    ids = []
    for row, cell in enumerate(cells_of(cells)):
        try:
            text = id_text(cell.strip() if isinstance(cell, str) else cell)
            ids.append(whole[1] if (whole := WHOLE_FLOAT.fullmatch(text)) else text)
            if len(ids[-1]) > MAX_ID_CHARACTERS:
                raise CellError(f"an id has up to {MAX_ID_CHARACTERS} characters")
        except CellError as error:
            raise InputError("invalid_ids", f"Row {row}, {cells.name!r}: {error}.", row) from None
    return ids


class Recorder:
    """`options` are those of `record_batch`."""

    def __init__(self, registry: "Api", asked: str, file: Path, sheet: str | None, **options: Any) -> None:
        if not (file.is_file() or file.is_dir()):
            file.stat()
            raise InputError(
                "invalid_option", "A recorded batch is read twice, and can be resumed, so it needs a file."
            )
        self._registry, self._asked, self._options = registry, asked, options
        identity = fingerprint(file)["sha256"], ModelId.parse(asked).name, sheet
        self._batch = sha256(repr(identity).encode()).hexdigest()
        self._parts = self.recorded = self.repeated = 0
        self.version = registry.describe(asked).id

    @contextmanager
    def resuming(self, output: Path | None) -> Iterator[None]:
        """While a batch is unfinished, a file beside its output keeps it to its version, though the alias may move."""
        folder = output.parent if output and (output.is_file() or not output.exists()) else Path()
        mark = folder / f"honam-batch-{self._batch[:12]}.unfinished"
        if is_resumed := mark.exists() and mark.stat().st_size > 0:
            self._resume(mark)
        elif folder.is_dir():  # or writing the output says so
            mark.write_text(self.version)
        try:
            yield
        except InputError:
            if not (self._parts or is_resumed):
                mark.unlink(missing_ok=True)
            raise
        mark.unlink(missing_ok=True)

    def _resume(self, mark: Path) -> None:
        version, advice = mark.read_text(), f"To record every row again, delete {mark}."
        if time.time() - mark.stat().st_mtime > BATCH_LIFETIME.total_seconds():
            message = f"This batch was begun over {BATCH_LIFETIME.days} days ago, and cannot be resumed. {advice}"
            raise ConflictError("batch_expired", message)
        if isinstance(ModelId.parse(self._asked).selector, int) and version != self.version:
            raise ConflictError(
                "batch_unfinished", f"This batch was begun with {version}. Finish it with that. {advice}"
            )
        self.version = version

    def record(self, model: Model, results: pd.DataFrame, rows: pd.DataFrame, ids: list[str]) -> pd.DataFrame:
        """The results with their `audit_id`. A row with an error is not recorded, and one that was erased gets one."""
        is_decided = results["error"].isna().to_numpy()
        inputs = rows[list(bind(model.schema, list(rows.columns)).keys.values())]
        audit_ids = pd.Series(index=results.index, dtype="string[pyarrow]")
        for first in range(0, len(rows), PART_ROWS):
            own = first + np.flatnonzero(is_decided[first : first + PART_ROWS])
            part = self._send(inputs.iloc[own], [ids[row] for row in own])
            _require_same(np.array(part.scores, float), results["score"].to_numpy(float)[own])
            audit_ids.iloc[own] = part.audit_ids
            self.recorded, self.repeated = self.recorded + len(own) - part.repeated, self.repeated + part.repeated
        if (is_erased := is_decided & audit_ids.isna().to_numpy()).any():
            results.loc[is_erased, results.columns[results.columns.get_loc("prediction") :]] = None
            results.loc[is_erased, "error"] = "it was recorded before, and has been erased."
        return results.assign(audit_id=audit_ids)

    def _send(self, rows: pd.DataFrame, ids: list[str]) -> RecordedPart:
        self._parts += 1
        key, number = f"{self._batch} {self.version} part {self._parts}", int(ModelId.parse(self.version).selector)
        try:
            return self._registry.record_batch(
                self._asked, rows, ids=ids, idempotency_key=key, version=number, **self._options
            )
        except InputError as error:
            if error.code != "idempotency_key_reused":
                raise
            self._parts -= 1
            message = (
                f"This file has been recorded with {self.version} under other options. To resume it, give the same "
                "ones. To decide some of its rows again, send those in a file of their own."
            )
            raise InputError("batch_recorded", message) from None


def _require_same(recorded: Any, written: Any) -> None:
    """The output is scored here, and the records where they are stored."""
    if (np.abs(recorded - written) > 10 * TOLERANCE * (np.abs(written) + np.abs(written).max(initial=1))).any():
        message = "The registry recorded other scores than this machine gives. Check that both run the same release."
        raise ConflictError("batch_differs", message)
