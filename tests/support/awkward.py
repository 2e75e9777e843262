"""Untrained compact models that hold everything an export could trip on, and rows for them."""

from dataclasses import replace
from functools import cache

import numpy as np

from benchmarks.awkward_rows import awkward_rows
from honam.kernels.locate import density_of
from honam.kinds.compact.bands import is_jump
from honam.kinds.compact.function import CompactFunction
from honam.kinds.compact.tables import Table, TableAxis
from honam.model.model import Model
from honam.schema.columns import Column
from honam.schema.encoder import Encoder
from honam.schema.inputs import Offset, Schema
from honam.schema.target import Target
from honam.scoring.wordings import Wording

__all__ = ["CASES", "COLUMNS", "awkward_model", "awkward_rows", "random_tables_model"]


def jump(edge):
    return float(np.nextafter(edge, -np.inf)), edge


AWKWARD_TEXTS = (
    "O'Brien",
    'say "hi"',
    "back\\slash\\",
    "'; DROP TABLE input; --",
    "/* 100% */ %s :name ?",
    "two\r\nlines",
    "${HOME} $(x)",
    "=1+1",
    "naïve 東京 🙂",
    "Flat",
    "flat",
    "NA",
)
COLUMNS = (
    Column("it's", "numeric", knots=(-3.0, -1.1, *jump(0.0), 0.2, *jump(0.3), 2.5), has_gaps=True),
    Column('"a" -- %s', "numeric", knots=(0.0, 5e-324, 1.0, 7.0, 1e6), special_codes=(-9.0, 3.0), unseen_codes=(-7.0,)),
    Column("b\\ */ `c`", "numeric", knots=(0.0, 1e-7, *jump(1 / 3), 1.0)),
    Column("x.y\n[z]", "categorical", categories=AWKWARD_TEXTS, pooled=("rare", "rarer's"), has_gaps=True),
    Column("select", "boolean"),
    Column("zip", "categorical", categories=("1", "2", "007", "-3")),
    Column("score", "numeric", knots=(5.0,), has_gaps=True),
    Column("unused", "numeric", knots=(0.0, 1.0)),
)
# The last feature is in no term, and the one before it has no main effect.
TERMS = (
    *((feature,) for feature in range(6)),
    *((0, 1), (0, 2), (0, 3), (1, 2), (2, 6), (3, 4), (3, 5), (4, 5)),
    *((0, 1, 3), (1, 2, 4), (3, 4, 5), (0, 1, 2, 4)),
)
BINARY = Target("y\n-- */", "log-odds", ("it's fine", 'no "good"'), threshold=0.3, favourable="it's fine")
TARGETS = {
    "regression": Target("y", "target", threshold=0.5, favourable="high"),
    "exposure": Target("claims", "log"),
    "offset": Target("y", "log-odds", (False, True), threshold=0.5, favourable=True),
    "binary": BINARY,
    "multiclass": Target("y", "logit", (3, 5, 9), favourable=5),
    "masked": BINARY,
    "banded": BINARY,
    "survival": replace(BINARY.with_horizons("days", (1825.0, 0.5)), baseline_hazards=(0.4, 0.01)),
}
OFFSETS = {"exposure": Offset("years' cover", is_exposure=True), "offset": Offset("offset")}
CASES = tuple(TARGETS)


@cache
def awkward_model(case):
    schema = Schema(COLUMNS, offset=OFFSETS.get(case), optional=("unused",))
    model = random_tables_model(schema, TERMS, TARGETS[case], banded=case == "banded")
    model = model.with_reasons({"it's": Wording("It's 100% \\ too\nlow", code="R'1")})
    if case == "masked":
        model = model.mask(["select"])
    return model.with_population(awkward_rows(model, seed=1))


def random_tables_model(schema, terms, target, *, banded=False, seed=0):
    """Its tables are not centred, but do hold zeros at each average. If `banded`, they change only at jumps."""
    rng = np.random.default_rng(seed)
    tables = [_random_table(rng, schema, term, target.outputs, banded) for term in terms]
    baseline = rng.normal(size=target.outputs)
    order = max(map(len, terms), default=1)
    function = CompactFunction(schema, order, baseline, np.stack([baseline, baseline]), tables)
    model = Model(function, target, np.zeros(schema.starts[-1]))
    positions = Encoder(schema).encode(awkward_rows(model)).positions
    return replace(model, density=density_of(positions, np.ones(len(positions)), schema.starts[-1]))


def _random_table(rng, schema, term, outputs, banded):
    axes = tuple(_axis(rng, schema.columns[feature], is_main=len(term) == 1) for feature in term)
    values = rng.normal(scale=0.4, size=(*(axis.size for axis in axes), outputs))
    for dimension, axis in enumerate(axes):
        along_axis = np.moveaxis(values, dimension, 0)
        along_axis[-1] = 0
        if banded and axis.column.kind == "numeric":
            for knot in np.flatnonzero(~is_jump(np.array(axis.column.knots)[axis.levels])):
                along_axis[knot + 1] = along_axis[knot]
    estimator_values = np.stack([values, values], axis=-2).astype(np.float32)
    return Table(tuple(term), axes, values, rng.integers(0, 9, values.shape[:-1]), estimator_values)


def _axis(rng, column, *, is_main):
    """An interaction's axis keeps every jump, but skips other knots, and leaves categories to share a cell."""
    is_kept = np.full(column.levels, True) if is_main or column.kind == "boolean" else rng.random(column.levels) < 0.5
    is_kept[0] = True
    if column.kind == "numeric":
        jumps = np.flatnonzero(is_jump(np.array(column.knots)))
        is_kept[[*jumps, *(jumps + 1), -1]] = True
    return TableAxis(column, np.flatnonzero(is_kept))
