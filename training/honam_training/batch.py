"""Scores a file of any length, a frame at a time."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from honam.errors import InputError, quoted
from honam.model.model import Model
from honam.model.results import Reference
from honam.schema.binding import bind
from honam.schema.columns import find_name
from honam.schema.encoder import FLAGS
from honam_training.reading.numbers import with_plain_numbers
from honam_training.reading.options import ReadOptions
from honam_training.reading.table import naming_lines, place_of, stream_table


@dataclass(frozen=True)
class BatchOptions:
    explain: bool = False
    strict: bool = False
    uncertainty: bool = False
    keep: Sequence[str] = ()
    """Columns to carry through, such as an id."""
    reference: Reference = "all"


class Batch:
    def __init__(self, model: Model, options: BatchOptions) -> None:
        self._model, self._options = model, options
        self._ignored: dict[str, None] = {}
        self._counts: Counter[tuple[str, int]] = Counter()
        self._first_places: dict[tuple[str, int], str] = {}

    def score(self, path: Path, reading: ReadOptions, progress: Callable[[float], None]) -> Iterator[pd.DataFrame]:
        schema = self._model.schema
        categorical = {column.name for column in schema.columns if column.kind == "categorical"}
        for frame in stream_table(path, reading, progress):
            with naming_lines(frame):
                keys = zip(schema.inputs, bind(schema, list(frame.columns)).keys, strict=True)
                numeric = [str(key) for name, key in keys if name not in categorical]
                yield self._score_frame(with_plain_numbers(frame, numeric, reading))

    def warnings(self) -> list[str]:
        """One line for each kind of assumption about each feature."""
        lines = [f"Not inputs of this model, and ignored: {', '.join(map(quoted, self._ignored))}."] * bool(
            self._ignored
        )
        for (name, flag), count in self._counts.items():
            _, fact, outcome = FLAGS[flag]
            lines.append(
                f"{quoted(name)}: {fact}, so {outcome} ({count:,} rows, from {self._first_places[name, flag]})."
            )
        return lines

    def _score_frame(self, frame: pd.DataFrame) -> pd.DataFrame:
        model, options = self._model, self._options
        kept = list(dict.fromkeys(find_name(name, frame.columns) for name in options.keep))
        if options.explain:
            predictions = model.explain(frame, strict=options.strict, uncertainty=options.uncertainty, reference=options.reference)
        else:
            predictions = model.predict(
                frame, contributions=False, strict=options.strict, uncertainty=options.uncertainty
            )
        extra = [warning.feature for warning in predictions.warnings if warning.code == "extra_column"]
        self._ignored |= dict.fromkeys(name for name in extra if name not in kept)
        if len(predictions.warnings) + predictions.warnings_omitted > len(extra):
            self._tally(frame)
        results = predictions.to_frame()
        if clashes := [name for name in kept if name in results.columns]:
            raise InputError("duplicate_column", f"--keep {quoted(clashes[0])} would clash with an output column.")
        return pd.concat([frame[kept], results], axis=1)

    def _tally(self, frame: pd.DataFrame) -> None:
        flags = self._model.scorer.encoder.encode(frame).flags
        for name, column in zip(self._model.features, flags.T, strict=True):
            for flag in np.unique(column[column > 0]).tolist():
                self._counts[name, flag] += int((column == flag).sum())
                self._first_places.setdefault((name, flag), place_of(frame, int((column == flag).argmax())).lower())
