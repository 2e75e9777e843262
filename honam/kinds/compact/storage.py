"""A compact model's tables as the tensors of a model file, with the tables end to end."""

from collections.abc import Mapping, Sequence
from math import prod
from typing import cast

import numpy as np

from honam.arrays import Ints, Tensors
from honam.kinds.compact.tables import MAX_TERM_SIZE, Table, TableAxis
from honam.kinds.dense.function import MAX_ORDER
from honam.kinds.terms import as_array, as_tuples, sorted_terms
from honam.kinds.validation import check_feature_sets, checked_tensor, require
from honam.schema.columns import Column
from honam.schema.inputs import Schema


def tables_to_tensors(tables: Sequence[Table], *, order: int, estimators: int, outputs: int) -> Tensors:
    axes = [axis for table in tables for axis in table.axes]
    values = [table.values.reshape(-1, outputs) for table in tables]
    estimator_values = [table.estimator_values.reshape(-1, estimators, outputs) for table in tables]
    # Each starts from an empty array, since a mask can leave a model with no terms.
    tensors: Tensors = {
        "terms": as_array((table.features for table in tables), order),
        "axis_sizes": np.array([len(axis.levels) for axis in axes], np.int64),
        "axis_levels": np.concatenate([np.empty(0, np.int64), *(axis.levels for axis in axes)]),
        "cells": np.concatenate([np.empty((0, outputs)), *values]),
        "cell_counts": np.concatenate([np.empty(0, np.int64), *(table.counts.ravel() for table in tables)]),
        "estimator_cells": np.concatenate([np.empty((0, estimators, outputs), np.float32), *estimator_values]),
    }
    if any(table.is_edited for table in tables):
        tensors["edited"] = np.array([table.is_edited for table in tables], np.int64)
    return tensors


def tables_from_tensors(schema: Schema, tensors: Tensors, *, estimators: int, outputs: int) -> list[Table]:
    padded_terms = cast(Ints, checked_tensor(tensors, "terms", np.int64, None, None))
    require(0 < padded_terms.shape[1] <= MAX_ORDER, f"its order is not between 1 and {MAX_ORDER}")
    check_feature_sets(padded_terms, len(schema.columns), smallest=1)
    terms = as_tuples(padded_terms)
    require(tuple(terms) == sorted_terms(set(terms)), "its terms are repeated or out of order")
    require(all(len(term) <= MAX_TERM_SIZE for term in terms), f"a term has over {MAX_TERM_SIZE} features")
    used = {schema.names[feature] for term in terms for feature in term}
    require(used.isdisjoint(schema.optional), "an optional feature is in a term")
    axis_sizes = checked_tensor(tensors, "axis_sizes", np.int64, sum(map(len, terms))).tolist()
    require(all(size >= 0 for size in axis_sizes), "an axis has a negative size")
    all_levels = checked_tensor(tensors, "axis_levels", np.int64, sum(axis_sizes))
    levels = iter(np.split(cast(Ints, all_levels), np.cumsum(axis_sizes, dtype=np.int64)))
    term_axes = [
        tuple(_checked_axis(schema.columns[feature], next(levels), is_main=len(term) == 1) for feature in term)
        for term in terms
    ]
    shapes = [tuple(axis.size for axis in axes) for axes in term_axes]
    total = sum(map(prod, shapes))
    cells = checked_tensor(tensors, "cells", np.float64, total, outputs)
    counts = cast(Ints, checked_tensor(tensors, "cell_counts", np.int64, total))
    require(bool((counts >= 0).all()), "a cell has a negative count of rows")
    estimator_cells = checked_tensor(tensors, "estimator_cells", np.float32, total, estimators, outputs)
    edited = checked_tensor(tensors, "edited", np.int64, len(terms)) if "edited" in tensors else np.zeros(len(terms))
    tables, first = [], 0
    for term, axes, shape, is_edited in zip(terms, term_axes, shapes, edited, strict=True):
        own = slice(first, first + prod(shape))
        table = Table(
            features=term,
            axes=axes,
            values=cells[own].reshape(*shape, outputs),
            counts=counts[own].reshape(shape),
            estimator_values=estimator_cells[own].reshape(*shape, estimators, outputs),
            is_edited=bool(is_edited),
        )
        tables.append(table)
        first = own.stop
    return tables


def directions_to_tensors(schema: Schema, directions: Mapping[int, int]) -> Tensors:
    signs = [directions.get(feature, 0) for feature in range(len(schema.columns))]
    return {"monotone": np.array(signs, np.int64)} if directions else {}


def directions_from_tensors(schema: Schema, tensors: Tensors) -> dict[int, int]:
    if "monotone" not in tensors:
        return {}
    signs = checked_tensor(tensors, "monotone", np.int64, len(schema.columns)).tolist()
    directions = {feature: sign for feature, sign in enumerate(signs) if sign}
    fits = all(sign in (-1, 1) and schema.columns[feature].type.is_ordered for feature, sign in directions.items())
    require(fits, "a monotone constraint has no direction, or is on a category")
    return directions


def _checked_axis(column: Column, levels: Ints, *, is_main: bool) -> TableAxis:
    in_range = ((levels >= 0) & (levels < column.levels)).all()
    require(bool(in_range and (np.diff(levels) > 0).all()), "an axis names levels that its feature does not have")
    if column.is_continuous:
        require(0 in levels and column.levels - 1 in levels, "an axis does not span its feature's knots")
    elif is_main:
        require(len(levels) == column.levels, "a main effect leaves out some of its feature's levels")
    return TableAxis(column, levels)
