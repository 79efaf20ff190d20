"""Random streams that depend on the seed and the realization, and on nothing else."""

import zlib
from typing import NamedTuple

import numpy as np

from raysim.engine.generators import seed_globals

# The constants of NumPy's `SeedSequence.generate_state`, whose output NumPy promises to keep.
_HASHES = np.array([0x8B51F9DD * 0x58F38DED**step % 2**32 for step in range(8, 17)], np.uint32)
_MASKS, _FACTORS, _POOL = _HASHES[:-1], _HASHES[1:], np.arange(8) % 4
_HALF = np.full(8, 16, np.uint32)


def later_words(sequence: np.random.SeedSequence) -> np.ndarray:
    """`sequence.generate_state(16)[8:]`, in a third of the time. PCG64 takes the first eight."""
    words = (sequence.pool[_POOL] ^ _MASKS) * _FACTORS
    return words ^ words >> _HALF


class Streams(NamedTuple):
    """The randomness of one realization. It is the same at every point, which is what pairs the points."""

    seed: int
    realization: int

    def rng(self, purpose: str = "") -> np.random.Generator:
        """A new generator, at the start of the stream for this purpose."""
        return np.random.Generator(np.random.PCG64(self._sequence(purpose)))

    def rng_for_user(self, purpose: str = "") -> np.random.Generator:
        """`rng`, for code that may also draw from the global generators of Python and its libraries.

        Those are seeded too, so call it inside `global_state_kept`.
        """
        sequence = self._sequence(purpose)
        seed_globals(later_words(sequence))
        return np.random.Generator(np.random.PCG64(sequence))

    def _sequence(self, purpose: str) -> np.random.SeedSequence:
        return np.random.SeedSequence(self.seed, spawn_key=(self.realization, zlib.crc32(purpose.encode())))
