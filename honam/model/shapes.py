"""One term, of up to four features, over all its values."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from honam.arrays import Floats, Ints
from honam.display.shape_values import Axis, NestedCounts, NestedFloats, Role, ShapeValues
from honam.errors import InputError
from honam.kernels.locate import density_of
from honam.kinds.interface import ScoreFunction
from honam.schema.columns import MIN_DISCLOSED_PEOPLE, Column
from honam.schema.links import LINKS
from honam.schema.precision import rounded_range
from honam.schema.target import Label, Target

if TYPE_CHECKING:
    import pandas as pd

MAX_FEATURES = 4
MAX_WITHHELD_SHARE = 0.2
MAX_LEVELS = {2: 48, 3: 12, 4: 6}  # on each axis, by the number of axes, for a term that has no grid of its own
VALUE_COLUMNS = ("contribution", "spread", "low", "high", "rows", "density", "explained_class")


@dataclass(frozen=True)
class Shape(ShapeValues):
    """One centred term over all its features' values. A notebook shows it as `honam.plots.shape_plot` draws it."""

    def to_frame(self) -> "pd.DataFrame":
        """The term as a table.

        Returns:
            One row a cell. Each feature has a column of values, and a column `role.NAME` that says whether each is a
            `value`, a `special` code, the `pooled` categories or `missing`; the last two have no value. Then come
            `contribution` and, where the shape has them, `spread`, `low` and `high`, `rows` (from `counts`) and a
            main effect's `density`. A multiclass model's ends with `explained_class`. A feature that is named like
            another column is under `feature.NAME`.

        Examples:
            >>> from honam import HONAMClassifier
            >>> from honam_training.simulated import simulated_credit
            >>> rows = simulated_credit(500)
            >>> labels = rows.pop("outcome")
            >>> model = HONAMClassifier(order=1, random_state=0).fit(rows, labels).model_
            >>> list(model.shape("debt_ratio").to_frame())
            ['debt_ratio', 'role.debt_ratio', 'contribution', 'spread', 'low', 'high', 'rows', 'density']
        """
        import pandas as pd

        points = np.indices([len(axis.values) for axis in self.axes]).reshape(len(self.axes), -1)
        columns: dict[str, Any] = {}
        for name, axis, own_points in zip(_column_names(self.axes), self.axes, points, strict=True):
            columns[name] = [axis.values[point] for point in own_points]
        for axis, own_points in zip(self.axes, points, strict=True):
            roles = ["missing" if role == "gap" else role for role in axis.roles]
            columns[f"role.{axis.feature}"] = [roles[point] for point in own_points]
        columns["contribution"] = _flat(self.contributions)
        if self.spread is not None:
            columns["spread"] = _flat(self.spread)
        if self.interval is not None:
            columns["low"], columns["high"] = np.transpose(self.interval)
        if self.counts is not None:
            columns["rows"] = _flat(self.counts)
        if len(self.axes) == 1:
            columns["density"] = self.axes[0].density
        if LINKS[self.scale].task == "multiclass":
            columns["explained_class"] = self.explained_class
        return pd.DataFrame(columns)

    def blurred(self) -> "Shape":
        """The shape for a page that is passed around, with no cell or end that gives away one person.

        Returns:
            A shape whose numeric axes end in round numbers, and whose `counts` under 5 are 0. If those would hide over
            a fifth of the rows, it has no `counts`. Every `density` of so few rows is the same.
        """
        if self.counts is None:
            return replace(self, axes=list(map(_with_rounded_ends, self.axes)))
        counts = np.array(self.counts)
        least = MIN_DISCLOSED_PEOPLE / max(1, int(counts.sum()))
        axes = [_blurred(axis, least) for axis in self.axes]
        is_small = counts < MIN_DISCLOSED_PEOPLE
        are_few = counts[is_small].sum() <= MAX_WITHHELD_SHARE * counts.sum()
        shown = np.where(is_small, 0, counts).tolist() if are_few else None
        return replace(
            self, axes=axes, counts=shown, distribution=self.distribution and _blurred(self.distribution, least)
        )

    def _repr_html_(self) -> str:
        from honam.display.svg import shape_html  # imports Matplotlib

        return shape_html(self)


def _blurred(axis: Axis, least: float) -> Axis:
    return replace(_with_rounded_ends(axis), density=[least / 2 if 0 < each < least else each for each in axis.density])


def _with_rounded_ends(axis: Axis) -> Axis:
    """A curve is flat past its ends, so it has the same contribution at the new ones."""
    if axis.kind != "numeric" or (last := axis.roles.count("value") - 1) < 1:
        return axis
    values: list[Any] = list(axis.values)
    values[0], values[last] = rounded_range(values[0], values[last])
    return replace(axis, values=values)


def _flat(nested: NestedFloats | NestedCounts) -> NDArray[Any]:
    return np.array(nested).ravel()


def _column_names(axes: Sequence[Axis]) -> list[str]:
    """Each feature's name, with a prefix if another column of the frame has that name."""
    reserved = {*VALUE_COLUMNS, *(f"role.{axis.feature}" for axis in axes)}
    taken = reserved | {axis.feature for axis in axes}
    names = []
    for axis in axes:
        name = axis.feature
        if name in reserved:
            while name in taken:
                name = f"feature.{name}"
        names.append(name)
    return names


def shape(
    function: ScoreFunction,
    names: Sequence[str],
    *,
    density: Floats,
    intervals: Floats | None,
    target: Target,
    output: int,
    model_id: str | None,
) -> Shape:
    """The term of the named features, with its axes in the order that they were named.

    `density` is [table rows], and `intervals` is [2, outputs, table rows].
    """
    schema = function.schema
    features = [schema.index(name) for name in names]
    if not 1 <= len(features) <= MAX_FEATURES or len(set(features)) < len(features):
        raise InputError("invalid_option", "A shape is of one feature, or of up to four different ones.")
    term = tuple(sorted(features))
    cells = function.term_cells(term)

    axes, rows, shown_cells = [], [], []
    for place, feature in enumerate(term):
        column, own_density = schema.columns[feature], density[schema.rows_of(feature)]
        if cells is None:
            axis, own_rows = _sampled_axis(column, own_density, MAX_LEVELS.get(len(term), column.levels))
        else:
            axis, own_cells = _stored_axis(column, own_density, cells.rows[place], cells.cell_positions[place])
            own_rows = cells.rows[place][own_cells]
            shown_cells.append(own_cells)
        axes.append(axis)
        rows.append(own_rows)

    interval = None
    if intervals is not None and len(term) == 1 and not function.is_edited(term):
        interval = intervals[:, output, schema.starts[term[0]] + rows[0]].T.tolist()
    distribution = None
    if len(term) == 1 and len(rows[0]) < len(_points(column)):
        distribution = _sampled_axis(column, own_density, column.levels)[0]
    as_named = [term.index(feature) for feature in features]
    spread = function.term_spread(term, rows)
    has_direction = target.favourable is not None and output == target.favourable_output
    return Shape(
        model=model_id,
        scale=target.scale,
        explained_class=target.classes[output if target.outputs > 1 else 1] if target.classes else None,
        axes=[axes[place] for place in as_named],
        contributions=function.term_values(term, rows)[output].transpose(as_named).tolist(),
        spread=None if spread is None else spread[output].transpose(as_named).tolist(),
        interval=interval,
        counts=None if cells is None else cells.counts[np.ix_(*shown_cells)].transpose(as_named).tolist(),
        target=target.name,
        higher_is_favourable=target.direction > 0 if has_direction else None,
        distribution=distribution,
    )


def _points(column: Column) -> list[tuple[Label | None, Role]]:
    """The value and role of each of the feature's table rows, less its average and a missing value never seen."""
    points: list[tuple[Label | None, Role]] = [(level, "value") for level in column.values]
    if column.pooled_count:
        points.append((None, "pooled"))
    points += [(code, "special") for code in column.special_codes]
    if column.has_gaps:
        points.append((None, "gap"))
    return points


def _sampled_axis(column: Column, density: Floats, max_levels: int) -> tuple[Axis, Ints]:
    """An axis of evenly ranked knots or the commonest categories, and each point's row in the feature's table."""
    points, levels = _points(column), len(column.values)
    kept, shares = np.arange(levels), density[:levels]
    if levels > max_levels and column.is_continuous:
        kept = np.linspace(0, levels - 1, max_levels).round().astype(np.int64)
        shares = np.add.reduceat(shares, np.append(0, (kept[1:] + kept[:-1] + 1) // 2))
    elif levels > max_levels:
        kept = np.sort(np.argsort(-shares, kind="stable")[:max_levels])
        shares = shares[kept]
    rest = np.arange(levels, len(points))
    rows = np.append(kept, rest)
    values, roles = [points[row][0] for row in rows], [points[row][1] for row in rows]
    return Axis(column.name, column.kind, values, roles, [*shares.tolist(), *density[rest].tolist()]), rows


def _stored_axis(column: Column, density: Floats, cell_rows: Ints, cell_positions: Floats) -> tuple[Axis, Ints]:
    """An axis of a stored table, as `TermCells` describes it, and the index of each point's cell."""
    points = _points(column)
    cells = np.flatnonzero(cell_rows < len(points))
    shown = [points[row] for row in cell_rows[cells]]
    if not column.is_continuous:
        for shared_cell in np.flatnonzero(np.bincount(cell_positions.astype(np.int64)) > 1):
            shown[shared_cell] = (None, "pooled")
    values, roles = [value for value, _ in shown], [role for _, role in shown]
    shares = density_of(cell_positions[:, None], density, len(cell_rows))
    return Axis(column.name, column.kind, values, roles, shares[cells].tolist()), cells
