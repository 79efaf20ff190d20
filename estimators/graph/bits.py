"""Sets of up to 64 things as one machine word, and some instructions that Numba lacks."""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from estimators.jit import kernel
from estimators.lanes import broadcast

WORD, RUN = 64, 16
EMPTY: Any = np.uint64(0)
ONE: Any = np.uint64(1)
HALF: Any = np.uint64(32)
"""The shift between the two halves of a word that holds a pair of numbers."""


@intrinsic
def _lowest_bit(_typing: Any, _word: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(types.boolean, True))

    return types.uint64(types.uint64), generate


@intrinsic
def _count_bits(_typing: Any, _word: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.uint64), generate


@intrinsic
def _set_bytes(_typing: Any, array: Any, _start: Any, _chosen: Any, _value: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        start, chosen, value = arguments[1:]
        row = ir.VectorType(ir.IntType(8), WORD)
        pointer = builder.bitcast(builder.gep(data, [start]), row.as_pointer())
        values = broadcast(builder, row, value)
        mask = builder.bitcast(chosen, ir.VectorType(ir.IntType(1), WORD))
        builder.store(builder.select(mask, values, builder.load(pointer, align=1)), pointer, align=1)

    return types.none(array, types.int64, types.uint64, types.uint8), generate


@intrinsic
def _store_run(_typing: Any, array: Any, _start: Any, _first: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        row = ir.VectorType(ir.IntType(WORD), RUN)
        run = builder.add(broadcast(builder, row, arguments[2]), ir.Constant(row, list(range(RUN))))
        builder.store(run, builder.bitcast(builder.gep(data, [arguments[1]]), row.as_pointer()), align=8)

    return types.none(array, types.uint64, types.uint64), generate


@kernel
def as_words(chosen: np.ndarray) -> np.ndarray:
    """Booleans, packed `WORD` to a word."""
    words = np.zeros((len(chosen) + WORD - 1) // WORD, np.uint64)
    for entry in range(len(chosen)):
        words[entry // WORD] |= np.uint64(chosen[entry]) << np.uint64(entry % WORD)
    return words


store_run: Callable[..., None] = _store_run
"""In a kernel, `(words, start, first)`: write `RUN` consecutive numbers from `words[start]` on."""
lowest_bit: Callable[..., Any] = _lowest_bit
"""In a kernel: the position of the lowest set bit of a word that has one."""
count_bits: Callable[..., Any] = _count_bits
"""In a kernel: the number of set bits of a word."""
set_bytes: Callable[..., None] = _set_bytes
"""In a kernel, `(array, start, chosen, value)`: set byte k from `array[start]` on, for each k in `chosen`."""
