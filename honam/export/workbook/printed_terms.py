"""Each term's table, at the levels and in the units that its sheet prints."""

from dataclasses import dataclass

import numpy as np

from honam.arrays import Floats
from honam.export.source import ExportSource
from honam.export.workbook.levels import PrintedAxis, printed_axis
from honam.export.workbook.presentation import Block, Presentation
from honam.export.workbook.sheets import sheet_name
from honam.kinds.compact.bands import band_edges


@dataclass(frozen=True)
class PrintedTerm:
    title: str
    sheet_name: str
    axes: list[PrintedAxis]
    """An interaction's last axis runs across the sheet, and the others down it."""
    blocks: list[Block]
    """The first is the one that is charted."""
    counts: Block
    neutral: float
    base_levels: list[str]
    """For relativities, the base level of each axis."""


def printed_terms(source: ExportSource, presentation: Presentation) -> list[PrintedTerm]:
    function, terms = source.function, []
    edges = [band_edges(function, feature) for feature in range(len(function.schema.columns))]
    for number, (term, table) in enumerate(function.tables.items(), 1):
        axes = [printed_axis(axis, edges[feature]) for feature, axis in zip(term, table.axes, strict=True)]
        contributions = function.term_values(term, [np.array([level.row for level in axis.levels]) for axis in axes])
        counts = Block("Training rows", _counts_by_level(table.counts.astype(float), axes), "#,##0")
        # The shortest axis goes across, to fit a page. The longest goes innermost, where the chart runs along it.
        shortest, *others = sorted(range(len(axes)), key=lambda dimension: len(axes[dimension].levels))
        order = [*others, shortest]
        blocks = [*presentation.blocks(term, contributions), counts]
        *blocks, counts = (block._replace(values=block.values.transpose(order)) for block in blocks)
        title, bases = " × ".join(axis.column.name for axis in axes), presentation.base_levels
        printed = PrintedTerm(
            title=title,
            sheet_name=sheet_name(number, title),
            axes=[axes[dimension] for dimension in order],
            blocks=blocks,
            counts=counts,
            neutral=presentation.neutral,
            base_levels=[bases[term[dimension]].text for dimension in order] if bases else [],
        )
        terms.append(printed)
    return terms


def _counts_by_level(counts: Floats, axes: list[PrintedAxis]) -> Floats:
    """[*cells] to [*levels]."""
    for dimension, axis in enumerate(axes):
        sums = [counts.take(np.array(level.cells, np.int64), dimension).sum(dimension) for level in axis.levels]
        counts = np.stack(sums, dimension)
    return counts
