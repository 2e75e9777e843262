"""Scores a file of any length, a frame at a time."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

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


@dataclass
class Assumptions:
    ignored: dict[str, None] = field(default_factory=dict)
    counts: Counter[tuple[str, int]] = field(default_factory=Counter)
    first_places: dict[tuple[str, int], str] = field(default_factory=dict)

    def add(self, later: "Assumptions") -> None:
        self.ignored |= later.ignored
        self.counts += later.counts
        self.first_places = later.first_places | self.first_places


class Batch:
    def __init__(self, model: Model, options: BatchOptions) -> None:
        self._model, self._options, self._assumed = model, options, Assumptions()

    def score(
        self, path: Path, reading: ReadOptions, progress: Callable[[float], None], spread: Callable[..., Any] = map
    ) -> Iterator[pd.DataFrame]:
        """`spread` works as `map` does, wherever it runs the parts."""
        score_part = partial(_score_part, self._model, self._options, reading)
        for results, assumed in spread(score_part, stream_table(path, reading, progress)):
            self._assumed.add(assumed)
            yield results

    def warnings(self) -> list[str]:
        """One line for each kind of assumption about each feature."""
        assumed, lines = self._assumed, []
        if assumed.ignored:
            lines.append(f"Not inputs of this model, and ignored: {', '.join(map(quoted, assumed.ignored))}.")
        for (name, flag), count in assumed.counts.items():
            _, fact, outcome = FLAGS[flag]
            lines.append(
                f"{quoted(name)}: {fact}, so {outcome} ({count:,} rows, from {assumed.first_places[name, flag]})."
            )
        return lines


def _score_part(
    model: Model, options: BatchOptions, reading: ReadOptions, frame: pd.DataFrame
) -> tuple[pd.DataFrame, Assumptions]:
    categorical = {column.name for column in model.schema.columns if column.kind == "categorical"}
    with naming_lines(frame):
        keys = zip(model.schema.inputs, bind(model.schema, list(frame.columns)).keys, strict=True)
        plain = with_plain_numbers(frame, [str(key) for name, key in keys if name not in categorical], reading)
        kept = list(dict.fromkeys(find_name(name, frame.columns) for name in options.keep))
        ask = (
            partial(model.explain, reference=options.reference)
            if options.explain
            else partial(model.predict, contributions=False)
        )
        predictions = ask(plain, strict=options.strict, uncertainty=options.uncertainty)
    extra = [warning.feature for warning in predictions.warnings if warning.code == "extra_column"]
    assumed = Assumptions(dict.fromkeys(name for name in extra if name not in kept))
    if len(predictions.warnings) + predictions.warnings_omitted > len(extra):
        for name, column in zip(model.features, model.scorer.encoder.encode(plain).flags.T, strict=True):
            for flag in np.unique(column[column > 0]).tolist():
                assumed.counts[name, flag] = int((column == flag).sum())
                assumed.first_places[name, flag] = place_of(frame, int((column == flag).argmax())).lower()
    results = predictions.to_frame()
    if clashes := [name for name in kept if name in results.columns]:
        raise InputError("duplicate_column", f"--keep {quoted(clashes[0])} would clash with an output column.")
    return pd.concat([plain[kept], results], axis=1), assumed
