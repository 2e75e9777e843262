"""The vector type of `simd.py` and its operations, and `borrowed`, as Numba intrinsics. Import them from there."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic as _intrinsic
from numba.extending import models, overload, register_model

from honam.kernels.lanes import LANES

intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = _intrinsic


class Vector(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(name=f"Vector({dtype})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(manager.lookup(vector.dtype).get_value_type(), LANES))


def _address(context: Any, builder: Any, array_type: Any, array: Any, offset: Any) -> Any:
    first = builder.gep(context.make_array(array_type)(context, builder, array).data, [offset])
    return builder.bitcast(first, context.get_value_type(Vector(array_type.dtype)).as_pointer())


def _shuffle(builder: Any, vector: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(ir.IntType(32), len(lanes)), lanes))


def _call(builder: Any, name: str, operands: Any) -> Any:
    vector = operands[0].type
    suffix = f"v{LANES}f{32 if isinstance(vector.element, ir.FloatType) else 64}"
    signature = ir.FunctionType(vector, [vector] * len(operands))
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.{suffix}"), operands)


@intrinsic
def load(typing: Any, array: Any, offset: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, array, *arguments), align=4)

    return (Vector(array.dtype)(array, types.intp), build) if array.layout == "C" else None


@intrinsic
def store(typing: Any, array: Any, offset: Any, value: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, array, *arguments[:2]), align=4)

    return (types.void(array, types.intp, Vector(array.dtype)), build) if array.layout == "C" else None


@intrinsic
def gather(typing: Any, array: Any, offset: Any, places: Any) -> Any:
    """In each lane, the element that is that lane's place past `offset`. Places are floats, and are rounded down.

    Nothing is checked, so each place must be within the array, from 0 up, and below 2**31.
    The lanes are loaded one by one, since the instruction that gathers is slower than that on many processors.
    """

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.gep(context.make_array(array)(context, builder, arguments[0]).data, [arguments[1]])
        indices = builder.fptosi(arguments[2], ir.VectorType(ir.IntType(32), LANES))
        vector = ir.Constant(context.get_value_type(signature.return_type), None)
        for lane in map(ir.IntType(32), range(LANES)):
            index = builder.zext(builder.extract_element(indices, lane), ir.IntType(64))
            vector = builder.insert_element(vector, builder.load(builder.gep(first, [index])), lane)
        return vector

    return (Vector(array.dtype)(array, types.intp, places), build) if array.layout == "C" else None


@intrinsic
def splat(typing: Any, number: Any) -> Any:
    """The number in every lane, at its own precision."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        empty = ir.Constant(context.get_value_type(signature.return_type), None)
        return _shuffle(builder, builder.insert_element(empty, arguments[0], ir.IntType(32)(0)), [0] * LANES)

    return Vector(number)(number), build


@intrinsic
def widen(typing: Any, vector: Any) -> Any:
    """float32 lanes to float64."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fpext(arguments[0], context.get_value_type(signature.return_type))

    return Vector(types.float64)(Vector(types.float32)), build


@intrinsic
def total(typing: Any, vector: Any) -> Any:
    """The sum of the lanes, halving in a fixed order so that results repeat exactly."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        value, width = arguments[0], LANES
        while width > 1:
            width //= 2
            halves = (_shuffle(builder, value, list(range(first, first + width))) for first in (0, width))
            value = builder.fadd(*halves)
        return builder.extract_element(value, ir.IntType(32)(0))

    return vector.dtype(vector), build


@intrinsic
def fma(typing: Any, left: Any, right: Any, addend: Any) -> Any:
    """left × right + addend."""
    return left(left, left, left), lambda context, builder, signature, arguments: _call(builder, "fmuladd", arguments)


@intrinsic
def sqrt(typing: Any, vector: Any) -> Any:
    return vector(vector), lambda context, builder, signature, arguments: _call(builder, "sqrt", arguments)


@intrinsic
def floor(typing: Any, vector: Any) -> Any:
    return vector(vector), lambda context, builder, signature, arguments: _call(builder, "floor", arguments)


@intrinsic
def maximum(typing: Any, left: Any, right: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, pair: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *pair), *pair)

    return left(left, left), build


@intrinsic
def minimum(typing: Any, left: Any, right: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, pair: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", *pair), *pair)

    return left(left, left), build


@intrinsic
def borrowed(typing: Any, array: Any) -> Any:
    """The same array with no owner, so that its views and the helpers that take it count no references.

    It does not keep its memory alive. So borrow only an argument of the kernel, and never return the result.
    """

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        parts = context.make_array(array)(context, builder, arguments[0])
        parts.meminfo = ir.Constant(parts.meminfo.type, None)
        return parts._getvalue()

    return array(array), build


def _define(operation: Callable[..., Any], instruction: str) -> None:
    @intrinsic
    def apply(typing: Any, left: Any, right: Any) -> Any:
        return left(left, left), lambda context, builder, signature, pair: getattr(builder, instruction)(*pair)

    def choose(left, right):  # type: ignore[no-untyped-def]  # Numba wants the two signatures identical
        return (lambda left, right: apply(left, right)) if isinstance(left, Vector) else None

    overload(operation)(choose)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
