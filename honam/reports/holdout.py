"""Held-out rows, kept apart from the model file so that later reports can be measured."""

import io
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from honam.arrays import Floats, Ints
from honam.errors import InputError
from honam.records.bands import Bands, parse_bands
from honam.schema.conversion import as_frame
from honam.schema.frames import distinct_cells, holds_numbers, read_series
from honam.schema.inputs import find_name
from honam.schema.series import as_series
from honam.schema.values import category_text, read_number

MAX_HOLDOUT_ROWS = 20_000


@dataclass(frozen=True, eq=False)
class Holdout:
    """Rows that a model was not fitted on. Pass it to `Registry.register`, to have reports measured on them.

    Attributes:
        rows: The model's inputs. Any table with named columns is taken, here and for `protected`.
        outcomes: [rows]: the target's value or, for a classifier, the class's index in `model.target.classes`. For a
            binary model, 1 is the positive class. For a time to an event it is the duration, negated if censored.
        protected: The columns to measure fairness by, for the same rows. They need not be features.
        weights: [rows]: the sample weights, or None for equal ones.
        groups: [rows]: whose each row is, such as a patient's id, or None if each row is another person's. Reports
            then count people towards their limits on disclosure. The ids are replaced by 0, 1, 2 and so on.
        bands: For protected columns of numbers, the values at which a group starts, such as `{"age": [62]}`.

    Raises:
        InputError: A table has no column names, `groups` has not one value for each row, or `bands` do not fit.

    Examples:
        >>> from honam.reports.holdout import Holdout
        >>> from honam_training.simulated import simulated_credit
        >>> table = simulated_credit(500)
        >>> defaulted = (table["outcome"] == "default").to_numpy(float)
        >>> holdout = Holdout(rows=table.drop(columns="outcome"), outcomes=defaulted, protected=table[["sex"]])
        >>> len(holdout.sample(100, seed=0))
        100
    """

    rows: pd.DataFrame
    outcomes: Floats
    protected: pd.DataFrame
    weights: Floats | None = None
    groups: Ints | None = None
    bands: Bands = field(default_factory=dict)

    def __post_init__(self) -> None:
        object.__setattr__(self, "rows", as_frame(self.rows))
        object.__setattr__(self, "protected", as_frame(self.protected))
        columns = {str(name): values for name, values in self.protected.items()}
        bands = {find_name(name, columns): edges for name, edges in parse_bands(self.bands).items()}
        for name in bands:
            read_series(columns[name], name, read_number)  # refuses what no band can hold
        object.__setattr__(self, "bands", bands)
        if self.groups is not None:
            if len(self.groups) != len(self.rows):
                raise InputError("invalid_rows", f"groups has {len(self.groups):,} values, for {len(self):,} rows.")
            object.__setattr__(self, "groups", distinct_cells(as_series(self.groups))[0])

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Holdout):
            return NotImplemented
        same_tables = (
            self.rows.equals(other.rows) and self.protected.equals(other.protected) and self.bands == other.bands
        )
        arrays = (self.outcomes, other.outcomes), (self.weights, other.weights), (self.groups, other.groups)
        return same_tables and all(np.array_equal(np.asarray(own), np.asarray(others)) for own, others in arrays)

    def __len__(self) -> int:
        return len(self.rows)

    def sample(self, count: int, seed: int) -> "Holdout":
        """Draw rows at random, without replacement.

        Args:
            count: How many to draw. If there are fewer, all are kept.
            seed: The random seed.

        Returns:
            The drawn rows, in their original order.
        """
        return self.take(np.sort(np.random.default_rng(seed).permutation(len(self))[:count]))

    def take(self, kept: Ints) -> "Holdout":
        """Select rows by position.

        Args:
            kept: The positions of the rows.

        Returns:
            Those rows, with their outcomes, protected columns, weights and groups.

        Raises:
            IndexError: A position is out of range.
        """
        weights = None if self.weights is None else self.weights[kept]
        groups = None if self.groups is None else self.groups[kept]
        return Holdout(
            self.rows.iloc[kept], self.outcomes[kept], self.protected.iloc[kept], weights, groups, self.bands
        )

    def to_bytes(self) -> bytes:
        """Serialise the rows.

        Returns:
            A Parquet file. Each column's name starts with its role, so that no user's name can clash with another.
        """
        columns: dict[str, Any] = {"outcome": self.outcomes}
        if self.weights is not None:
            columns["weight"] = self.weights
        if self.groups is not None:
            columns["group"] = self.groups
        for role, frame in (("input", self.rows), ("protected", self.protected)):
            columns |= {f"{role}:{name}": _storable(frame[name]) for name in frame.columns}
        stored = pd.DataFrame(columns)
        stored.attrs = {"bands": self.bands}
        return stored.to_parquet(index=False, compression="zstd")

    @classmethod
    def from_bytes(cls, data: bytes) -> "Holdout":
        """Read serialised rows.

        Args:
            data: The result of `to_bytes`.

        Returns:
            The rows. Columns that did not hold numbers come back as text.
        """
        stored = pd.read_parquet(io.BytesIO(data))
        bands = stored.attrs.pop("bands", {})

        def part(prefix: str) -> pd.DataFrame:
            names = {name: name.removeprefix(prefix) for name in stored.columns if name.startswith(prefix)}
            return stored[list(names)].rename(columns=names)

        weights = stored["weight"].to_numpy() if "weight" in stored else None
        groups = stored["group"].to_numpy() if "group" in stored else None
        return cls(part("input:"), stored["outcome"].to_numpy(), part("protected:"), weights, groups, bands)


def _storable(series: "pd.Series[Any]") -> Any:
    """Parquet wants one type a column, and the cell rules read a value's text as they read the value."""
    if holds_numbers(series):
        return series.array
    codes, cells = distinct_cells(series)
    return np.array([category_text(cell) for cell in cells], object)[codes]
