"""The compact HONAM as one Triton program, from values to terms, in float64. `KernelTables` gives the shapes.

It follows `loops.py`. Each instance takes a block of rows through every step. A row's positions and interactions are
too many for registers, so they go through `located` and `every_interaction`, where the block finds them again in cache.
A barrier follows each such write, as Triton does not promise that one thread both writes and reads an element.

Arguments have no annotations but `tl.constexpr`, since Triton reads an annotation as the argument's type on the device.
"""

import triton
import triton.language as tl

from honam.kernels import locate
from honam.kinds import evaluation
from honam.kinds.compact import layout as kernel_layout
from honam.kinds.compact.tables import MAX_TERM_SIZE

# A program can read only the globals that are marked as constant.
CLAMPED = tl.constexpr(locate.CLAMPED)
UNEXPECTED_MISSING = tl.constexpr(locate.UNEXPECTED_MISSING)
UNSEEN_CATEGORY = tl.constexpr(locate.UNSEEN_CATEGORY)
HIGHEST = tl.constexpr(evaluation.HIGHEST)
SIZE = tl.constexpr(kernel_layout.SIZE)
FIRST_CELL = tl.constexpr(kernel_layout.FIRST_CELL)
FIRST_AXIS = tl.constexpr(kernel_layout.FIRST_AXIS)
FIRST_STRIDE = tl.constexpr(kernel_layout.FIRST_STRIDE)
TERM_WIDTH = tl.constexpr(kernel_layout.FIRST_STRIDE + MAX_TERM_SIZE)
LAYOUT_WIDTH = tl.constexpr(5)

# Triton would otherwise compile again whenever one of these is 1, or a multiple of 16.
COUNTS = ["rows", "features", "term_count", "output_count", "main_stride", "cell_stride", "listed_count", "output"]


@triton.jit
def _locate(value, points, layout):
    """A block of one feature's values to their positions and flags. `layout` points at the feature's row."""
    first_row, knots, codes = tl.load(layout), tl.load(layout + 1), tl.load(layout + 2)
    missing_row, had_missing = first_row + tl.load(layout + 3), tl.load(layout + 4)
    is_missing, is_unseen, is_absent = value != value, value == -float("inf"), value == float("inf")
    number = tl.where(is_missing | is_unseen | is_absent, 0.0, value)
    position = first_row.to(tl.float64) + number
    flag = tl.zeros(value.shape, tl.int32)
    if knots > 0:
        held = tl.minimum(tl.maximum(number, tl.load(points + first_row)), tl.load(points + first_row + knots - 1))
        low = tl.zeros(value.shape, tl.int64) + first_row
        span = knots - 1
        while span > 1:
            half = span // 2
            low += tl.where(tl.load(points + low + half) <= held, half, 0)
            span -= half
        position = low.to(tl.float64)
        if knots > 1:
            below = tl.load(points + low)
            position += (held - below) / (tl.load(points + low + 1) - below)
        flag = tl.where(held != number, CLAMPED, flag)
        for code in range(codes):
            is_code = value == tl.load(points + first_row + knots + code)
            position = tl.where(is_code, (first_row + knots + code).to(tl.float64), position)
            flag = tl.where(is_code, 0, flag)
    position = tl.where(is_missing, (missing_row + 1 - had_missing).to(tl.float64), position)
    position = tl.where(is_unseen | is_absent, (missing_row + 1).to(tl.float64), position)
    flag = tl.where(is_missing, ((1 - had_missing) * UNEXPECTED_MISSING).to(tl.int32), flag)
    return position, tl.where(is_unseen, UNSEEN_CATEGORY, tl.where(is_absent, 0, flag))


@triton.jit
def _linear(at, stride, fraction):
    below = tl.load(at)
    return below + fraction * (tl.load(at + stride) - below)


@triton.jit
def _bilinear(at, outer_stride, inner_stride, outer, inner):
    below = _linear(at, inner_stride, inner)
    return below + outer * (_linear(at + outer_stride, inner_stride, inner) - below)


@triton.jit
def _at_position(table, position):
    low = position.to(tl.int64)
    return _linear(table + low, 1, position - low.to(tl.float64))


@triton.jit
def _on_axis(term, place, located, rows, axes, cell_positions):
    """On one of a term's axes: how far each row's cell is into the table, the stride, and the fraction past it."""
    axis, stride = axes + 2 * tl.load(term + FIRST_AXIS + place), tl.load(term + FIRST_STRIDE + place)
    cell = _at_position(cell_positions + tl.load(axis + 1), tl.load(located + tl.load(axis) * rows))
    low = cell.to(tl.int64)
    return low * stride, stride, cell - low.to(tl.float64)


@triton.jit
def _interaction(term, located, rows, axes, cell_positions, cells):
    """`term` points at its row of `terms`, and `cells` at the output's table."""
    size = tl.load(term + SIZE)
    into_a, stride_a, along_a = _on_axis(term, 0, located, rows, axes, cell_positions)
    into_b, stride_b, along_b = _on_axis(term, 1, located, rows, axes, cell_positions)
    at = cells + tl.load(term + FIRST_CELL) + into_a + into_b
    if size == 2:
        value = _bilinear(at, stride_a, stride_b, along_a, along_b)
    else:
        into_c, stride_c, along_c = _on_axis(term, 2, located, rows, axes, cell_positions)
        into_d, stride_d, along_d = _on_axis(term, 3, located, rows, axes, cell_positions)
        corner = at + into_c + into_d
        near = _bilinear(corner, stride_b, stride_c, along_b, along_c)
        value = near + along_a * (_bilinear(corner + stride_a, stride_b, stride_c, along_b, along_c) - near)
        if size == 4:
            near = _bilinear(corner + stride_d, stride_b, stride_c, along_b, along_c)
            far = _bilinear(corner + stride_d + stride_a, stride_b, stride_c, along_b, along_c)
            value += along_d * (near + along_a * (far - near) - value)
    return value


@triton.jit
def _list_largest(every_interaction, rows, term_count, indices, listed, listed_count):
    """Each pass takes the largest interaction that ranks below the last one taken. Returns their sum."""
    total = tl.zeros(listed.shape, tl.float64)
    last_size, last_index = total + float("inf"), tl.zeros(listed.shape, tl.int32)
    for rank in range(listed_count):
        best, best_size = tl.zeros(listed.shape, tl.float64), tl.zeros(listed.shape, tl.float64) - 1
        best_index = tl.zeros(listed.shape, tl.int32)
        for term in range(term_count):
            value = tl.load(every_interaction + term * rows)
            size = tl.abs(value)
            is_left = (size < last_size) | ((size == last_size) & (term > last_index))  # a tie goes to the earlier
            is_best = is_left & (size > best_size)
            best, best_size = tl.where(is_best, value, best), tl.where(is_best, size, best_size)
            best_index = tl.where(is_best, term, best_index)
        tl.store(indices + rank, best_index.to(tl.int64))
        tl.store(listed + rank, best)
        total, last_size, last_index = total + best, best_size, best_index
    return total


@triton.jit(do_not_specialize=COUNTS)
def evaluate_rows(
    values, points, layout, baseline, mains, axes, cell_positions, terms, cells, first_shares, shares,
    flags, scores, outputs, positions, main_values, indices, listed, listed_sums, attributions,
    located, every_interaction,
    rows, features, term_count, output_count, main_stride, cell_stride, listed_count, output,
    WANTS_POSITIONS: tl.constexpr, WANTS_TERMS: tl.constexpr, WANTS_ATTRIBUTIONS: tl.constexpr, BLOCK: tl.constexpr,
):  # fmt: skip
    """Fills an `Evaluation`'s arrays. `rows` is a multiple of `BLOCK`, so that no read or write needs a mask.

    `values` and `located` are [features, rows], and `every_interaction` is [interactions, rows]. `shares` lists the
    interactions that hold each feature, end to end, and `first_shares`, [features + 1], says where each list starts.
    """
    row = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    own_located, own_interactions = located + row, every_interaction + row
    for feature in range(features):
        position, flag = _locate(tl.load(values + feature * rows + row), points, layout + feature * LAYOUT_WIDTH)
        tl.store(own_located + feature * rows, position)
        tl.store(flags + row * features + feature, flag.to(tl.int8))
        if WANTS_POSITIONS:
            tl.store(positions + row * features + feature, position)
    tl.debug_barrier()

    # The explained output's interactions are kept as they are summed, so that none is computed twice.
    kept_output = tl.maximum(output, 0) if WANTS_TERMS or WANTS_ATTRIBUTIONS else output_count
    highest, highest_output = tl.zeros([BLOCK], tl.float64) - float("inf"), tl.zeros([BLOCK], tl.int32)
    for each in range(output_count):
        score = tl.zeros([BLOCK], tl.float64) + tl.load(baseline + each)
        for feature in range(features):
            score += _at_position(mains + each * main_stride, tl.load(own_located + feature * rows))
        for term in range(term_count):
            table = cells + each * cell_stride
            value = _interaction(terms + term * TERM_WIDTH, own_located, rows, axes, cell_positions, table)
            score += value
            if each == kept_output:
                tl.store(own_interactions + term * rows, value)
        tl.store(scores + row * output_count + each, score)
        highest, highest_output = tl.maximum(score, highest), tl.where(score > highest, each, highest_output)
    explained = tl.where(output == HIGHEST, highest_output, output)
    tl.store(outputs + row, explained.to(tl.int64))

    if WANTS_TERMS or WANTS_ATTRIBUTIONS:
        tl.debug_barrier()
        if (output == HIGHEST) & (output_count > 1):  # each row's own, which only its scores could tell
            for term in range(term_count):
                tables = cells + explained * cell_stride
                own = _interaction(terms + term * TERM_WIDTH, own_located, rows, axes, cell_positions, tables)
                tl.store(own_interactions + term * rows, own)
        tl.debug_barrier()
        total = tl.zeros([BLOCK], tl.float64)
        for feature in range(features):
            effect = _at_position(mains + explained * main_stride, tl.load(own_located + feature * rows))
            total += effect
            if WANTS_TERMS:
                tl.store(main_values + row * features + feature, effect)
            if WANTS_ATTRIBUTIONS:
                for share in range(tl.load(first_shares + feature), tl.load(first_shares + feature + 1)):
                    holder = tl.load(shares + share)
                    size = tl.load(terms + holder * TERM_WIDTH + SIZE).to(tl.float64)
                    effect += tl.load(own_interactions + holder * rows) / size
                tl.store(attributions + row * features + feature, effect)
        if WANTS_TERMS:
            own_indices, own_listed = indices + row * listed_count, listed + row * listed_count
            total += _list_largest(own_interactions, rows, term_count, own_indices, own_listed, listed_count)
            tl.store(listed_sums + row, total)
