"""Held-out rows, kept apart from the model file so that later reports can be measured."""

import io
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from honam.arrays import Floats, Ints
from honam.schema.frames import distinct_cells, holds_numbers
from honam.schema.values import category_text

MAX_HOLDOUT_ROWS = 20_000


@dataclass(frozen=True)
class Holdout:
    rows: pd.DataFrame
    """The model's inputs."""
    outcomes: Floats
    """[rows]: the target's value, or the index of its class."""
    protected: pd.DataFrame
    """The columns to measure disparity by."""
    weights: Floats | None = None

    def __len__(self) -> int:
        return len(self.rows)

    def sample(self, count: int, seed: int) -> "Holdout":
        return self.take(np.sort(np.random.default_rng(seed).permutation(len(self))[:count]))

    def take(self, kept: Ints) -> "Holdout":
        weights = None if self.weights is None else self.weights[kept]
        return Holdout(self.rows.iloc[kept], self.outcomes[kept], self.protected.iloc[kept], weights)

    def to_bytes(self) -> bytes:
        """Parquet. Each column's name starts with its role, so that no user's name can clash with another."""
        columns: dict[str, Any] = {"outcome": self.outcomes}
        if self.weights is not None:
            columns["weight"] = self.weights
        for role, frame in (("input", self.rows), ("protected", self.protected)):
            columns |= {f"{role}:{name}": _storable(frame[name]) for name in frame.columns}
        return pd.DataFrame(columns).to_parquet(index=False, compression="zstd")

    @classmethod
    def from_bytes(cls, data: bytes) -> "Holdout":
        stored = pd.read_parquet(io.BytesIO(data))

        def part(prefix: str) -> pd.DataFrame:
            names = {name: name.removeprefix(prefix) for name in stored.columns if name.startswith(prefix)}
            return stored[list(names)].rename(columns=names)

        weights = stored["weight"].to_numpy() if "weight" in stored else None
        return cls(part("input:"), stored["outcome"].to_numpy(), part("protected:"), weights)


def _storable(series: "pd.Series[Any]") -> Any:
    """Parquet wants one type a column, and the cell rules read a value's text as they read the value."""
    if holds_numbers(series):
        return series.array
    codes, cells = distinct_cells(series)
    return np.array([category_text(cell) for cell in cells], object)[codes]
