"""Random generators other than a realization's own: the global ones, and those that a user's code holds."""

import functools
import pickle
import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

_NUMBA, _TORCH = "numba._helperlib", "torch"
_KINDS = (
    np.random.Generator,
    np.random.RandomState,
    np.random.BitGenerator,
    np.random.SeedSequence,
    random.Random,
)

seedings = 0
"""How often the global generators have been seeded."""


def seed_globals(words: np.ndarray) -> None:
    """Those of Python (and so igraph's), NumPy, Numba and PyTorch, from eight 32-bit words."""
    global seedings
    seedings += 1
    random.seed(int.from_bytes(words[:4].tobytes(), "little"))
    np.random.seed(words[4:])  # noqa: NPY002
    if _NUMBA in sys.modules:
        for position, state in enumerate(_numba_states()):
            sys.modules[_NUMBA].rnd_seed(state, words[position::2].tobytes())
    if _TORCH in sys.modules and (torch := _torch_generator()):
        # It takes 32 bits of a seed, so among 100,000 realizations about one pair shares its draws.
        torch.manual_seed(int(np.bitwise_xor.reduce(words)))


def loaded_globals() -> tuple[bool, bool]:
    """A library's global generator can be seeded only once the library is imported."""
    return _NUMBA in sys.modules, _TORCH in sys.modules


def global_states() -> bytes:
    """They are equal if nothing has been drawn in between."""
    python, numpy, compiled, torch = _states()
    return pickle.dumps((python, numpy, list(compiled.values()), None if torch is None else torch.numpy()))


@contextmanager
def global_state_kept() -> Iterator[None]:
    """Leave the global generators as they were. igraph cannot tell which it had, and is given Python's."""
    python, numpy, compiled, torch = _states()
    if "igraph" in sys.modules:
        sys.modules["igraph"].set_random_number_generator(random)
    try:
        yield
    finally:
        for state, content in compiled.items():
            sys.modules[_NUMBA].rnd_set_state(state, content)
        random.setstate(python)
        np.random.set_state(numpy)  # noqa: NPY002
        if torch is not None:
            _torch_generator().set_state(torch)


def global_generator(index: int) -> Any:
    """The one behind the functions of `random` (0) or of `numpy.random` (1)."""
    return (random._inst, np.random.mtrand._rand)[index]


def is_global_generator(value: Any) -> bool:
    return value is global_generator(0) or value is global_generator(1)


def is_generator(value: Any) -> bool:
    """Whether it is a generator that has a state and that nothing seeds for each realization."""
    kind: Any = type(value)
    return _is_generators_type(kind) and not is_global_generator(value)


@functools.lru_cache(maxsize=1024)
def _is_generators_type(kind: type) -> bool:
    is_sequence = any(base.__name__ == "QMCEngine" for base in kind.__mro__)  # SciPy's Sobol and its like
    return is_sequence or (issubclass(kind, _KINDS) and not issubclass(kind, random.SystemRandom))


def generator_state(generator: Any) -> bytes:
    return pickle.dumps(generator.__reduce__()[1:])


def _states() -> tuple[Any, Any, dict[int, Any], Any]:
    compiled = {state: sys.modules[_NUMBA].rnd_get_state(state) for state in _numba_states()}
    torch = _torch_generator()
    return random.getstate(), np.random.get_state(legacy=False), compiled, torch and torch.get_state()  # noqa: NPY002


def _numba_states() -> tuple[int, ...]:
    """Compiled code has generators of its own behind `np.random` and `random`."""
    numba = sys.modules.get(_NUMBA)
    return (numba.rnd_get_np_state_ptr(), numba.rnd_get_py_state_ptr()) if numba else ()


def _torch_generator() -> Any:
    return getattr(sys.modules.get(_TORCH), "default_generator", None)
