import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from estimators.seeds.streams import QuickSequence


@given(st.integers(0, 2**128 - 1), st.integers(0, 10**9), st.integers(0, 2**32 - 1))
def test_the_streams_are_numpys_own(seed, realization, purpose):
    quick, plain = (
        kind(seed, spawn_key=(realization, purpose)) for kind in (QuickSequence, np.random.SeedSequence)
    )
    ours, numpys = map(np.random.default_rng, (quick, plain))
    assert np.array_equal(quick.later_words, plain.generate_state(16)[8:])
    assert pickle.loads(pickle.dumps(ours)).spawn(2)[1].random() == numpys.spawn(2)[1].random()
    assert ours.random() == numpys.random()


def test_pytorchs_generator_is_seeded_and_put_back(run):
    torch = pytest.importorskip("torch")
    state = torch.get_rng_state()
    first, second = (run(lambda rng: {"x": torch.rand(()), "y": torch.rand(2)}, out).rows() for out in "ab")
    assert first.equals(second)
    assert len(first["x"].unique()) == 20
    assert torch.equal(state, torch.get_rng_state())
