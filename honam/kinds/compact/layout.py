"""Packs a compact model's tables into the flat arrays that its kernels read."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from honam.arrays import Floats, Ints
from honam.kinds.compact.tables import MAX_TERM_SIZE, Table
from honam.schema.inputs import Schema

# The columns of `KernelTables.terms`.
SIZE, FIRST_CELL, FIRST_AXIS, FIRST_STRIDE = 0, 1, 2, 2 + MAX_TERM_SIZE
TERM_COLUMNS = FIRST_STRIDE + MAX_TERM_SIZE


class KernelTables(NamedTuple):
    """Interpolation reads one entry past a position even where its weight is 0, so the tables end in zeros."""

    baseline: Floats
    """[outputs]"""
    main_features: Ints
    """[main effects]: the features that have one."""
    mains: Floats
    """[outputs, table rows + 1]"""
    axes: Ints
    """[distinct axes, 2]: the feature, and what to add to one of its table rows to index `cell_positions`."""
    cell_positions: Floats
    """Each axis's `TableAxis.cell_positions`, end to end."""
    terms: Ints
    """[interactions, 2 + 2 × `MAX_TERM_SIZE`]: its size, its first cell, its axes and their strides."""
    cells: Floats
    """[outputs, cells]: the interactions' tables, end to end."""


def build_kernel_tables(
    schema: Schema, baseline: Floats, tables: Sequence[Table], values: Sequence[Floats]
) -> KernelTables:
    """From a baseline as [outputs], and for each table the values to use, as [*cells, outputs]."""
    outputs = len(baseline)
    mains = np.zeros((outputs, schema.starts[-1] + 1))
    main_features, terms = [], []
    axes: list[tuple[int, int]] = []
    axis_numbers: dict[tuple[int, bytes], int] = {}
    cell_positions: list[Floats] = []
    cells: list[Floats] = []
    for table, own_values in zip(tables, values, strict=True):
        if len(table.features) == 1:
            main_features.append(table.features[0])
            mains[:, schema.rows_of(table.features[0])] = table.at_cells(own_values, [table.axes[0].cell_positions]).T
            continue
        term = np.zeros(TERM_COLUMNS, np.int64)
        term[SIZE], term[FIRST_CELL] = len(table.features), sum(map(len, cells))
        for place, (feature, axis) in enumerate(zip(table.features, table.axes, strict=True)):
            # Tables that cut a feature alike share an axis, which a row then searches once.
            key = feature, axis.levels.tobytes()
            if key not in axis_numbers:
                axis_numbers[key] = len(axes)
                axes.append((feature, sum(map(len, cell_positions)) - schema.starts[feature]))
                cell_positions.append(axis.cell_positions)
            term[FIRST_AXIS + place] = axis_numbers[key]
            term[FIRST_STRIDE + place] = np.prod(own_values.shape[place + 1 : -1], dtype=np.int64)
        terms.append(term)
        cells.append(own_values.reshape(-1, outputs))
    term_array = np.array(terms, np.int64).reshape(len(terms), TERM_COLUMNS)
    padding = np.zeros((term_array[:, FIRST_STRIDE:].sum(axis=1).max(initial=1), outputs))
    return KernelTables(
        baseline=np.array(baseline, np.float64),
        main_features=np.array(main_features, np.int64),
        mains=mains,
        axes=np.array(axes, np.int64).reshape(len(axes), 2),
        cell_positions=np.concatenate([*cell_positions, np.zeros(1)]),
        terms=term_array,
        cells=np.ascontiguousarray(np.concatenate([*cells, padding]).T),
    )
