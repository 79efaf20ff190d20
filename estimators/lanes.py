"""Eight floats as one value, so that a kernel written for one outbreak runs eight in a vector register.

LLVM will not vectorize a loop that reads and writes one array at places known only at run time, as a pass
over a tree does. `load` returns a float from a 1-D array and a vector from a row of an (n, 8) array; the
operators and the functions here take either, and round alike. So one source serves both. A row of an
(n, 16) array in single precision is a vector too.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, overload, register_model

LANES, SINGLE_LANES = 8, 16
_CACHE_LINE = 64


class _Lanes(types.Type):
    def __init__(self, element: Any, count: int) -> None:
        self.element, self.count = element, count
        super().__init__(name=f"Lanes({element}, {count})")

    @property
    def vector(self) -> Any:
        return ir.VectorType(ir.DoubleType() if self.element == types.float64 else ir.FloatType(), self.count)


_VECTORS = {types.float64: _Lanes(types.float64, LANES), types.float32: _Lanes(types.float32, SINGLE_LANES)}


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, kind.vector)


def aligned(
    shape: tuple[int, ...], dtype: type = np.float64, make: Callable[..., Any] = np.empty
) -> np.ndarray:
    """An array that starts on a cache line, so that no vector straddles two."""
    size = math.prod(shape)
    room = make(size + _CACHE_LINE, dtype)
    start = -room.ctypes.data % _CACHE_LINE // room.itemsize
    return room[start : start + size].reshape(shape)


def empty_rows(shape: tuple[int, ...], lanes: tuple[int, ...]) -> np.ndarray:
    """Rows of plain floats if `lanes` is (), and else of vectors."""
    return aligned((*shape, *lanes)) if lanes else np.empty(shape)


def in_lanes(values: np.ndarray) -> np.ndarray:
    """(outbreaks, ...) as (blocks, ..., `LANES`). Spare lanes repeat the first outbreaks.

    One outbreak alone stays as it is: one block of plain floats.
    """
    if len(values) == 1:
        return np.ascontiguousarray(values)
    blocks = -(-len(values) // LANES)
    packed = aligned((blocks, *values.shape[1:], LANES))
    packed[...] = np.moveaxis(np.resize(values, (blocks, LANES, *values.shape[1:])), 1, -1)
    return packed


def _kind_of(*kinds: Any) -> Any:
    return next((kind for kind in kinds if isinstance(kind, _Lanes)), types.float64)


def _as(kind: Any, context: Any, builder: Any, value: Any, given: Any) -> Any:
    """A value as a float, or as a vector with it in every lane."""
    if given == kind:
        return value
    if not isinstance(kind, _Lanes):
        return context.cast(builder, value, given, kind)
    return broadcast(builder, kind.vector, context.cast(builder, value, given, kind.element))


def broadcast(builder: Any, vector: Any, value: Any) -> Any:
    """In an intrinsic: a vector of this LLVM type, with `value` in every lane."""
    first = builder.insert_element(ir.Constant(vector, None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(
        first, first, ir.Constant(ir.VectorType(ir.IntType(32), vector.count), None)
    )


def _row_kind(array: Any) -> Any:
    if array.layout != "C" or array.dtype not in _VECTORS:
        raise TypeError(f"rows are contiguous floats, not {array}")
    return _VECTORS[array.dtype] if array.ndim == 2 else array.dtype


def _row_pointer(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array, index = signature.args[:2]
    data = context.make_array(array)(context, builder, arguments[0]).data
    rows = builder.bitcast(data, context.get_value_type(_row_kind(array)).as_pointer())
    return builder.gep(rows, [context.cast(builder, arguments[1], index, types.intp)])


@intrinsic
def _load(_typing: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_row_pointer(context, builder, signature, arguments), align=4)

    return _row_kind(array)(array, index), generate


@intrinsic
def _store(_typing: Any, array: Any, index: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        stored = _as(_row_kind(array), context, builder, arguments[2], value)
        builder.store(stored, _row_pointer(context, builder, signature, arguments), align=4)

    return types.none(array, index, value), generate


@intrinsic
def _if_below(_typing: Any, value: Any, limit: Any, then: Any, otherwise: Any) -> Any:
    kind = _kind_of(value, limit, then, otherwise)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        a, b, c, d = (
            _as(kind, context, builder, *pair) for pair in zip(arguments, signature.args, strict=True)
        )
        return builder.select(builder.fcmp_ordered("<", a, b), c, d)

    return kind(value, limit, then, otherwise), generate


@intrinsic
def _multiply_add(_typing: Any, _left: Any, _right: Any, _addend: Any) -> Any:
    return types.float64(*[types.float64] * 3), lambda _context, builder, _signature, values: builder.fma(
        *values
    )


multiply_add: Callable[..., Any] = _multiply_add
"""a × b + c of plain floats, with one rounding on every machine."""
load: Callable[..., Any] = _load
store: Callable[..., None] = _store
if_below: Callable[..., Any] = _if_below
"""`then` in the lanes where `value < limit`, and `otherwise` in the rest."""


def _define(operation: Any, instruction: str) -> None:
    @intrinsic
    def apply(_typing: Any, left: Any, right: Any) -> Any:
        kind = _kind_of(left, right)

        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            operands = [
                _as(kind, context, builder, *pair) for pair in zip(arguments, signature.args, strict=True)
            ]
            return getattr(builder, instruction)(*operands)

        return kind(left, right), generate

    def choose(left: Any, right: Any) -> Any:
        return (lambda left, right: call(left, right)) if isinstance(_kind_of(left, right), _Lanes) else None

    call: Any = apply
    overload(operation, strict=False)(choose)


for _operation, _instruction in (
    (operator.add, "fadd"),
    (operator.sub, "fsub"),
    (operator.mul, "fmul"),
    (operator.truediv, "fdiv"),
):
    _define(_operation, _instruction)
