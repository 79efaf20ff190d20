import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from raysim.engine.streams import later_words


@given(st.integers(0, 2**128 - 1), st.integers(0, 10**9), st.integers(0, 2**32 - 1))
def test_the_global_generators_get_numpys_own_words(seed, realization, purpose):
    sequence = np.random.SeedSequence(seed, spawn_key=(realization, purpose))
    assert np.array_equal(later_words(sequence), sequence.generate_state(16)[8:])


def test_pytorchs_generator_is_seeded_and_put_back(run):
    torch = pytest.importorskip("torch")
    state = torch.get_rng_state()
    first, second = (run(lambda rng: {"x": torch.rand(()), "y": torch.rand(2)}, out).rows() for out in "ab")
    assert first.equals(second)
    assert len(first["x"].unique()) == 20
    assert torch.equal(state, torch.get_rng_state())
