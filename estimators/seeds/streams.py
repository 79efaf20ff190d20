"""Random streams that depend on the seed and the realization, and on nothing else."""

import zlib
from typing import Any, NamedTuple

import numpy as np

from estimators.seeds.generators import seed_globals

# The constants of NumPy's `SeedSequence.generate_state`, whose output NumPy promises to keep.
_HASHES = np.array([0x8B51F9DD * 0x58F38DED**step % 2**32 for step in range(17)], np.uint32)
_MASKS, _FACTORS, _POOL = _HASHES[:-1], _HASHES[1:], np.arange(16) % 4
_HALF = np.full(16, 16, np.uint32)


class QuickSequence(np.random.SeedSequence):
    """NumPy's, with the same words in a third of the time. Most of a short realization is seeding."""

    later_words: np.ndarray
    """`generate_state(16)[8:]`, once PCG64 has taken the first eight."""

    def generate_state(self, n_words: int, dtype: Any = np.uint32) -> np.ndarray:
        if n_words != 4 or dtype is not np.uint64:
            return super().generate_state(n_words, dtype)
        words = (self.pool[_POOL] ^ _MASKS) * _FACTORS
        words ^= words >> _HALF
        self.later_words = words[8:]
        return words[:8].view(np.uint64)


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
        generator = np.random.Generator(np.random.PCG64(sequence))
        seed_globals(sequence.later_words)
        return generator

    def _sequence(self, purpose: str) -> QuickSequence:
        return QuickSequence(self.seed, spawn_key=(self.realization, zlib.crc32(purpose.encode())))
