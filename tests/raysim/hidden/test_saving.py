"""A fit on disk."""

import dataclasses

import numpy as np
import pandas as pd
import pytest

from estimators import InputError, infer_network
from raysim import load_fit, save_fit


@pytest.mark.parametrize("settings", [{"blocks": 2}, {"model": "function", "pairs": 9}])
def test_a_loaded_fit_equals_the_saved_one_and_works_like_it(people, tmp_path, settings):
    features = people[["lon"]].assign(side=np.where(people["east"], "east", None))
    dates = pd.Timestamp("2017-08-11", tz="UTC") + pd.to_timedelta(people["first"], "D")
    fit = infer_network(features, dates, subsamples=2, **settings)
    save_fit(fit, tmp_path)
    loaded = load_fit(tmp_path)
    for field in dataclasses.fields(fit):
        before, after = getattr(fit, field.name), getattr(loaded, field.name)
        assert before.equals(after) if isinstance(before, pd.DataFrame) else np.array_equal(before, after)
    assert np.array_equal(loaded.edge(features, features[::-1]), fit.edge(features, features[::-1]))
    assert loaded.forecast(2).equals(fit.forecast(2))


def test_a_missing_damaged_or_pickled_file_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"has no fit\.npz"):
        load_fit(tmp_path)
    np.savez(tmp_path / "fit.npz", header=np.array([{"an": "object"}]))
    with pytest.raises(InputError, match="damaged or is not raysim's"):
        load_fit(tmp_path / "fit.npz")
    (tmp_path / "fit.npz").write_bytes(b"PK\x03\x04 cut short")
    with pytest.raises(InputError, match="damaged"):
        load_fit(tmp_path)
