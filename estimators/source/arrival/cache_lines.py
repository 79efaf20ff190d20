"""On a large network, message passing mostly waits for memory. These two halve the wait."""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload


def on_cache_lines(shape: tuple[int, ...]) -> np.ndarray:
    """Zeros, as float32, that start on a multiple of 64 bytes."""
    room = np.zeros(math.prod(shape) + 16, np.float32)
    start = -(room.ctypes.data // room.itemsize) % 16
    return room[start : start + math.prod(shape)].reshape(shape)


def prefetch(array: np.ndarray, row: int, column: int) -> None:
    """Start loading `array[row, column]`. It changes no result."""


@intrinsic
def _prefetch(_typing: Any, array: Any, row: Any, column: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        kind, *index_kinds = signature.args
        index = [
            context.cast(builder, *pair, types.intp) for pair in zip(arguments[1:], index_kinds, strict=True)
        ]
        item = cgutils.get_item_pointer(
            context, builder, kind, context.make_array(kind)(context, builder, arguments[0]), index
        )
        word = ir.IntType(32)
        declared = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
        function = cgutils.get_or_insert_function(builder.module, declared, "llvm.prefetch.p0")
        # For reading, into every level of the cache, as data.
        builder.call(function, [builder.bitcast(item, cgutils.voidptr_t), word(0), word(3), word(1)])

    return types.none(array, row, column), generate


@overload(prefetch, strict=False)
def _compiled_prefetch(array: Any, row: Any, column: Any) -> Any:
    return lambda array, row, column: _prefetch(array, row, column)  # type: ignore[call-arg]
