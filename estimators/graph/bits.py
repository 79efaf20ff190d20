"""Sets of up to 64 things as one machine word."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic, overload

WORD = 64
EMPTY = np.uint64(0)
ONE = np.uint64(1)


def lowest_bit(word: np.uint64) -> np.uint64:
    """The position of the lowest set bit of a word that has one."""
    return np.uint64((int(word) & -int(word)).bit_length() - 1)


@intrinsic
def _count_trailing_zeros(_typing_context: Any, _word: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(types.boolean, True))

    return types.uint64(types.uint64), generate


@overload(lowest_bit, strict=False)
def _compiled_lowest_bit(word: Any) -> Any:
    return lambda word: _count_trailing_zeros(word)
