"""The one way in which this project compiles a kernel."""

import inspect
import os
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core.dispatcher import Dispatcher
from numba.core.extending import _Intrinsic

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile with Numba and cache on disk.

    Division follows NumPy, which lets loops vectorize. Arithmetic is not reordered, so a result has the
    same bits whatever the width of the machine's vectors.
    """
    return _compile(function)


def borrowing(function: Function) -> Function:
    """A `kernel` for an inner loop. It allocates nothing, so a call to it counts no references."""
    return _compile(function, _nrt=False, forceinline=True)


def called(function: Function) -> Function:
    """As `borrowing`, but not pasted into its callers, so that a large kernel compiles once."""
    return _compile(function, _nrt=False)


def inlined(function: Function) -> Function:
    """A `kernel` that is pasted into its callers, so that constant arguments fold."""
    return _compile(function, inline="always")


def reordered(function: Function) -> Function:
    """A `kernel` whose sums may be reordered and fused. Its last digits depend on the machine."""
    return _compile(function, fastmath={"reassoc", "contract"})


def _compile(function: Function, **options: Any) -> Function:
    compiled = numba.njit(cache=True, nogil=True, error_model="numpy", **options)(function)
    if isinstance(compiled, Dispatcher):  # not so under NUMBA_DISABLE_JIT
        # Numba watches the kernel's own file only, and would keep stale code after an edit to a callee.
        index = cast(Any, compiled)._cache._cache_file
        changed = [os.path.getmtime(path) for path in sorted(_imported_kernel_files(function))]
        index._source_stamp = (index._source_stamp, changed)
    return cast(Function, compiled)


def _imported_kernel_files(function: Callable[..., Any]) -> set[str]:
    files: set[str] = set()
    for value in list(function.__globals__.values()):
        if isinstance(value, _Intrinsic):
            files.add(inspect.getfile(value._defn))
        elif isinstance(value, Dispatcher) and value.py_func.__globals__ is not function.__globals__:
            files |= {inspect.getfile(value.py_func), *_imported_kernel_files(value.py_func)}
    return files
