"""Random streams that depend on the seed and the realization, and on nothing else."""

import random
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

_NUMBA = "numba._helperlib"


class Streams(NamedTuple):
    """The randomness of one realization. It is the same at every point, which is what pairs the points."""

    seed: int
    realization: int

    def rng(self, purpose: str = "") -> np.random.Generator:
        """A new generator, at the start of the stream for this purpose."""
        return np.random.Generator(np.random.PCG64(self._sequence(purpose)))

    def rng_for_user(self, purpose: str = "") -> np.random.Generator:
        """`rng`, for code that may also draw from the global generators of Python, igraph, NumPy or Numba.

        Those are seeded too (igraph draws from Python's), so call it inside `global_state_kept`.
        """
        sequence = self._sequence(purpose)
        words = sequence.generate_state(16)[8:]  # PCG64 takes the first eight
        random.seed(int.from_bytes(words[:4].tobytes(), "little"))
        np.random.seed(words[4:])  # noqa: NPY002
        for position, state in enumerate(_numba_states()):
            sys.modules[_NUMBA].rnd_seed(state, words[position::2].tobytes())
        return np.random.Generator(np.random.PCG64(sequence))

    def _sequence(self, purpose: str) -> np.random.SeedSequence:
        return np.random.SeedSequence(self.seed, spawn_key=(self.realization, zlib.crc32(purpose.encode())))


@contextmanager
def global_state_kept() -> Iterator[None]:
    """Leave the global generators as they were."""
    python_state, numpy_state = random.getstate(), np.random.get_state(legacy=False)  # noqa: NPY002
    compiled = {state: sys.modules[_NUMBA].rnd_get_state(state) for state in _numba_states()}
    try:
        yield
    finally:
        for state, content in compiled.items():
            sys.modules[_NUMBA].rnd_set_state(state, content)
        random.setstate(python_state)
        np.random.set_state(numpy_state)  # noqa: NPY002


def _numba_states() -> tuple[int, ...]:
    """Compiled code has generators of its own behind `np.random` and `random`, once Numba is loaded."""
    numba = sys.modules.get(_NUMBA)
    return (numba.rnd_get_np_state_ptr(), numba.rnd_get_py_state_ptr()) if numba else ()
