import igraph
import pytest

from estimators import InputError, locate, memory
from raysim import ErdosRenyi, Sweep, rumour_size


@pytest.fixture(autouse=True)
def _a_machine_with_one_megabyte(monkeypatch):
    monkeypatch.setattr(memory, "machine_memory", lambda: 10**6)


def test_a_network_too_large_to_draw_is_refused_with_its_size(tmp_path):
    sweep = Sweep(rumour_size, fixed={"network": ErdosRenyi(10**8, mean_degree=20), "beta": 0.5})
    with pytest.raises(InputError, match=r"would need about 194\.0 GB"):
        sweep.run(tmp_path, workers=1)


def test_so_are_routes_but_not_pearson():
    ring, arrivals = igraph.Graph.Ring(4000), {node: node for node in range(1000)}
    with pytest.raises(InputError, match="4,000 nodes to 1,000 observers"):
        locate(ring, arrivals, method="lptv", beta=0.5)
    assert 0 in locate(ring, arrivals, method="pearson").best
