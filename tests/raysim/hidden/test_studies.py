"""The paper's studies as sweeps."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from estimators import InputError
from raysim import Sweep, block_recovery, edge_recovery, link_table
from raysim.cli.definitions import load_sweeps
from raysim.experiments.hidden_network import adjusted_rand_index
from raysim.spreading.hidden_examples import THIRDS_MATRIX
from tests.naive.hidden import rand_index_adjusted


def rows(folder, experiment, **fixed):
    return (
        Sweep(experiment, fixed=fixed, realizations=1)
        .run(folder, workers=1, progress=False)
        .rows()
        .to_pandas()
    )


@given(st.integers(0, 2**32))
def test_the_adjusted_rand_index_equals_its_twin(seed):
    first, second = np.random.default_rng(seed).integers(3, size=(2, 25))
    assert adjusted_rand_index(first, second) == pytest.approx(rand_index_adjusted(first, second))


def test_table_1_has_a_row_for_each_link_whichever_others_are_asked_for(tmp_path):
    table = rows(tmp_path / "all", link_table, max_rate=1)
    assert table["given"].tolist() == THIRDS_MATRIX.ravel().tolist()
    assert table["bias"].tolist() == pytest.approx(table["estimate"] - table["given"])
    assert rows(tmp_path / "one", link_table, max_rate=1, links=["B12"]).iloc[0].equals(table.iloc[5])


def test_the_errors_of_b_are_missing_where_the_number_of_blocks_is_wrong(tmp_path):
    study = {"example": "twitter", "people": 3000, "cascades": 4, "anchors": 20}
    right, wrong = (
        rows(tmp_path / str(count), block_recovery, **study, blocks=count).iloc[0] for count in (4, 2)
    )
    assert right["ari"] > 0.95 > wrong["ari"]
    assert right["rmse"] < 0.2
    assert np.isnan(wrong["rmse"])


def test_example_1_runs_and_its_settings_are_checked_before_any_work(tmp_path):
    assert rows(tmp_path, edge_recovery, cascades=20, pairs=16)["rmse"][0] < 0.2
    with pytest.raises(InputError, match="no effect on the tracked likelihood"):
        Sweep(edge_recovery, grid={"dt": [0.1]})


def test_the_bundled_studies_load():
    assert [len(load_sweeps(name)) for name in ("example1", "example2", "robustness", "twitter")] == [
        1,
        2,
        4,
        1,
    ]
