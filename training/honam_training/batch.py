"""Scores a file of any length, a frame at a time."""

from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from honam.batches import map_ahead
from honam.errors import ErrorDict, InputError, quoted
from honam.model.model import Model
from honam.schema.input_warnings import FLAGS, InputWarnings
from honam.schema.inputs import find_name
from honam.scoring.options import ScoringOptions
from honam.scoring.recourse.answer import RecourseSolver
from honam.scoring.results import Reference
from honam_training.model_inputs import as_inputs, expected_by, part_problems
from honam_training.problems import FileProblem, FileProblems, OptionValues, diagnose, distinct, problems_of
from honam_training.reading.assumptions import Assumption, describe
from honam_training.reading.options import ReadOptions
from honam_training.reading.part import Part, naming_lines, place_of, with_line_named
from honam_training.reading.table import stream_table
from honam_training.recording import Recorder, ids_of


@dataclass(frozen=True)
class BatchOptions:
    explain: bool = False
    strict: bool = True
    """A row that it refuses gets its cause in the column `error`, and no result."""
    uncertainty: bool = False
    keep: Sequence[str] = ()
    """Columns to carry through, such as an id."""
    reference: Reference = "all"
    recourse: RecourseSolver | None = None
    """With one, the results are plans for recourse in place of predictions."""
    id: str | None = None
    """For a recorded batch, the column of ids. Its output always has the column `error`."""

    @property
    def carried(self) -> list[str]:
        return [*([self.id] if self.id else []), *self.keep]

    def scoring_options(self) -> ScoringOptions:
        return ScoringOptions(
            contributions=self.explain,
            attributions=self.explain,
            strict=self.strict,
            uncertainty=self.uncertainty,
            reference=self.reference,
        )


@dataclass
class WarningTally:
    ignored: dict[str, None] = field(default_factory=dict)
    counts: Counter[tuple[str, int]] = field(default_factory=Counter)
    first_places: dict[tuple[str, int], str] = field(default_factory=dict)
    refused: int = 0
    first_refusal: str = ""
    assumed: list[Assumption] = field(default_factory=list)

    def add(self, later: "WarningTally") -> None:
        self.ignored |= later.ignored
        self.counts += later.counts
        self.first_places = later.first_places | self.first_places
        self.assumed += later.assumed
        self.refused += later.refused
        self.first_refusal = self.first_refusal or later.first_refusal


class Batch:
    def __init__(self, model: Model, options: BatchOptions, recorder: Recorder | None = None) -> None:
        self.model, self._options, self._recorder, self._tally = model, options, recorder, WarningTally()

    def score(
        self,
        path: Path,
        reading: ReadOptions,
        progress: Callable[[float], None],
        map_parts: Callable[..., Any] = map_ahead,
    ) -> Iterator[pd.DataFrame]:
        """`map_parts` works as `map` does, wherever it runs the parts.

        Raises:
            FileProblems: With every problem in the file, which is read again to find them.
        """
        score_part = partial(_score_part, self.model, self._options, reading)
        read = partial(stream_table, path, reading, expected_by([self.model], self._options.carried))
        try:
            if self._recorder:  # a file with a fault records nothing
                deque(map_parts(score_part, read()), maxlen=0)
            for results, tally, decided in map_parts(score_part, read(progress)):
                self._tally.add(tally)
                yield self._recorder.record(self.model, results, *decided) if self._recorder else results
        except InputError as error:
            given = asdict(reading) | {"keep": list(self._options.keep)}
            if not (path.is_file() or path.is_dir()):  # a pipe cannot be read again
                raise FileProblems(problems_of(error), given) from None
            raise diagnose(error, given, partial(self._find_problems, path)) from None

    def assumptions(self) -> list[str]:
        """A line on how the file was read, if anything had to be assumed."""
        return describe(self._tally.assumed)

    def warnings(self) -> list[str]:
        """One line for each kind of assumption about each feature."""
        tally, lines = self._tally, []
        if tally.ignored:
            lines.append(f"Not inputs of this model, and ignored: {', '.join(map(quoted, tally.ignored))}.")
        for (name, flag), count in tally.counts.items():
            text, first = FLAGS[flag], tally.first_places[name, flag]
            lines.append(f"{quoted(name)}: {text.problem}, so {text.handling} ({count:,} rows, from {first}).")
        return lines

    def refusal(self) -> str | None:
        """What to tell the user, if any row was refused."""
        if not self._tally.refused:
            return None
        advice = "Correct them, or pass --no-strict to score them on an assumption."
        if self._recorder:
            advice = (
                "Send those rows in a file of their own: corrected, or with --no-strict to score them on an assumption."
            )
        return (
            f"{self._tally.refused:,} row(s) have no result, and their cause is in the column `error`. The first is "
            f"{self._tally.first_refusal} {advice}"
        )

    def _find_problems(self, path: Path, values: OptionValues) -> list[FileProblem]:
        reading = ReadOptions(**{name: value for name, value in values.items() if name != "keep"})
        options = replace(self._options, keep=values["keep"])
        problems: list[FileProblem] = []
        for number, part in enumerate(stream_table(path, reading, expected_by([self.model], self._options.carried))):
            found = part_problems(as_inputs(part, [self.model], reading), self.model, options.keep, reading)
            # Only scoring shows a clash of names, which any part has.
            if not (found or problems) and number == 0:
                _score_part(self.model, options, reading, part)
            problems = distinct(problems + found)
        return problems


def _score_part(
    model: Model, options: BatchOptions, reading: ReadOptions, part: Part
) -> tuple[pd.DataFrame, WarningTally, Any]:
    """The results, their warnings, and for a recorded batch the inputs and their ids."""
    inputs = as_inputs(part, [model], reading)
    if problems := [*inputs.problems, *inputs.doubts.values()]:
        raise FileProblems(distinct(problems))
    plain = inputs.cells
    with naming_lines(plain):
        kept = list(dict.fromkeys(find_name(name, part.names) for name in options.carried))
        results, warnings, refusals = _results_with_errors(model, options, plain)
        decided = options.id and (plain, ids_of(part.column(find_name(options.id, part.names))))
    tally = WarningTally(dict.fromkeys(name for name in warnings.first_row_of_extra_keys() if name not in kept))
    tally.assumed = list(inputs.assumed)
    if refusals:
        tally.refused = len(refusals)
        tally.first_refusal = with_line_named(refusals[0]["message"], refusals[0]["row"], plain)
        warnings.flags[[refusal["row"] for refusal in refusals]] = 0  # nothing was assumed about them
    if warnings.flag_count:
        rows, features = np.divmod(np.flatnonzero(warnings.flags != 0), len(model.features))
        flags = warnings.flags[rows, features]
        _, firsts, counts = np.unique(features * (max(FLAGS) + 1) + flags, return_index=True, return_counts=True)
        for first, count in zip(firsts.tolist(), counts.tolist(), strict=True):
            kind = model.features[features[first]], int(flags[first])
            tally.counts[kind], tally.first_places[kind] = count, place_of(plain, rows[first]).lower()
    if clashes := [name for name in kept if name in results.columns or (options.id and name == "audit_id")]:
        raise InputError(
            "duplicate_column", f"--keep {quoted(clashes[0])} would clash with an output column. Rename it."
        )
    return pd.concat([part.with_labels(kept).cells[kept], results], axis=1), tally, decided


def _results_with_errors(
    model: Model, options: BatchOptions, rows: pd.DataFrame
) -> tuple[pd.DataFrame, InputWarnings, list[ErrorDict]]:
    refusals: list[ErrorDict] = []
    try:
        results, warnings = _results(model, options, rows)
    except InputError as error:
        if not (refusals := error.rows):
            raise
        results, warnings = _results(model, replace(options, strict=False), rows)
    if not (options.strict or options.id):
        return results, warnings, refusals
    # Each part must have the same types, whether or not it has a refused row.
    nullable = {"b": "boolean", "i": "Int64"}
    results = results.astype(
        {name: nullable[kind.kind] for name, kind in results.dtypes.items() if kind.kind in nullable}
    )
    errors = pd.Series(index=results.index, dtype="string[pyarrow]")
    if refused := [refusal["row"] for refusal in refusals]:
        errors.iloc[refused] = [refusal["message"].partition(", ")[2] for refusal in refusals]
        results.iloc[refused] = None
    return results.assign(error=errors), warnings, refusals


def _results(model: Model, options: BatchOptions, rows: pd.DataFrame) -> tuple[pd.DataFrame, InputWarnings]:
    if options.recourse:
        recourse, warnings = options.recourse.answer(model.id, rows, None, strict=options.strict)
        return recourse.to_frame().set_axis(rows.index), warnings
    scored = model.scorer.score_rows(model.id, rows, None, options.scoring_options())
    return scored.predictions.to_frame(), scored.input_warnings
