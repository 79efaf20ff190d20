"""Keep a kernel out of its callers."""

from typing import Any

from numba import config, types
from numba.extending import intrinsic


@intrinsic
def _keep_apart(_typing: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, _arguments: Any) -> Any:
        builder.function.attributes.discard("alwaysinline")
        builder.function.attributes.add("noinline")
        return context.get_dummy_value()

    return types.none(), generate


keep_apart: Any = (lambda: None) if config.DISABLE_JIT else _keep_apart  # type: ignore[attr-defined]
"""Called in a kernel. Numba hands `forceinline` down from a caller, so all moves would otherwise be pasted
into one function, which doubles the time to compile."""
