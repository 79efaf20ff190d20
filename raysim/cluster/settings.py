"""The settings of a whole process that change what code computes, carried from the driver to a worker."""

import decimal
import importlib.util
import sys
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np


class ProcessSettings:
    """As they are when this is made. Any other that matters shows when workers and driver are compared."""

    def __init__(self) -> None:
        self._floating_errors = np.geterr()
        self._decimal = decimal.getcontext().copy()
        self._mpmath_bits = sys.modules["mpmath"].mp.prec if "mpmath" in sys.modules else None
        self._recursion = sys.getrecursionlimit()
        # A category goes by its name, so that a worker need not import every library that has set a filter.
        self._filters = [
            (action, message, (category.__module__, category.__qualname__), module, line)
            for action, message, category, module, line in warnings.filters
            if isinstance(category, type)
        ]

    @contextmanager
    def applied(self) -> Iterator[None]:
        with ExitStack() as stack:
            stack.enter_context(np.errstate(**self._floating_errors))
            stack.enter_context(decimal.localcontext(self._decimal))
            if self._mpmath_bits and importlib.util.find_spec("mpmath"):
                stack.enter_context(importlib.import_module("mpmath").workprec(self._mpmath_bits))
            stack.callback(sys.setrecursionlimit, sys.getrecursionlimit())
            sys.setrecursionlimit(max(self._recursion, sys.getrecursionlimit()))
            stack.enter_context(warnings.catch_warnings())
            warnings.filters[:] = [  # type: ignore[index]
                (action, message, category, module, line)
                for action, message, (home, name), module, line in self._filters
                if (category := getattr(sys.modules.get(home), name, None))
            ]
            yield
