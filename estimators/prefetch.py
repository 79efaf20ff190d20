"""On a large network, message passing mostly waits for memory. Asking for it early halves the wait."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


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


prefetch: Callable[..., None] = _prefetch
"""In a kernel, `(array, row, column)`: start loading that entry. It changes no result."""
