import igraph
import networkx as nx
import numpy as np
import pyarrow.compute as pc
import pytest

from estimators import InputError
from raysim import BarabasiAlbert, ErdosRenyi, Sweep, localization, rumour_size
from tests.naive import locators as naive

METHODS = list(naive.LOCATORS)
MODELS = [BarabasiAlbert(120, mean_degree=4), ErdosRenyi(120, mean_degree=3)]


def run(folder, experiment=localization, realizations=12, **definition):
    return Sweep(experiment, realizations=realizations, seed=3, **definition).run(
        folder, workers=1, progress=False
    )


@pytest.fixture(scope="module")
def wide(tmp_path_factory):
    grid = {"network": MODELS, "beta": [0.2, 0.6, 1], "alpha": [0, 0.3, 1], "nearest_observers": [3, 99]}
    grid["observer_density"] = [0.05, 0.6]
    return run(tmp_path_factory.mktemp("wide"), grid=grid, fixed={"methods": METHODS}).rows()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("network", "density"), [(MODELS[0], 0.6), (MODELS[1], 0.05)])
def test_a_row_does_not_depend_on_the_other_points_or_methods(tmp_path, wide, network, density, method):
    point = {"beta": 0.6, "alpha": 0.3, "nearest_observers": 3, "observer_density": density}
    alone = run(tmp_path, fixed=point | {"network": network, "methods": [method]}).rows()
    for name, value in (point | {"network": str(network), "method": method}).items():
        wide = wide.filter(pc.field(name) == value)
    assert wide.select(alone.column_names).equals(alone)


def test_all_points_share_the_graph_and_all_methods_the_outbreak(wide):
    rows = wide.to_pandas()
    assert rows.groupby(["network", "realization"])["nodes"].nunique().max() == 1
    assert rows.groupby("network")["nodes"].nunique().max() > 1
    assert rows.groupby(["network", "realization", "beta", "alpha"])["size"].nunique().max() == 1


def test_the_size_experiment_sees_the_same_outbreaks(tmp_path, wide):
    sizes = run(tmp_path, rumour_size, fixed={"network": MODELS[0], "beta": 0.2, "alpha": 1}).rows()
    rows = wide.to_pandas().query("beta == 0.2 and alpha == 1 and network.str.startswith('BA')")
    assert sizes["size"].to_pylist() == rows.groupby("realization")["size"].first().tolist()


@pytest.mark.parametrize("method", METHODS)
def test_rows_are_the_twins_measures_when_every_node_reports_its_distance(tmp_path, method):
    graph = nx.Graph([(0, 1), (1, 2), (2, 3), (3, 0), (2, 4), (4, 5), (4, 6), (0, 7)])
    fixed = {"network": graph, "beta": 1, "observer_density": 1, "nearest_observers": 2, "methods": [method]}
    rows = run(tmp_path, fixed=fixed, realizations=80).rows().to_pandas()
    expected = {
        naive.quality(graph, naive.score(method, graph, nx.shortest_path_length(graph, source), 1, 2), source)
        for source in graph
    }
    assert set(rows[["precision", "rank", "error_distance"]].itertuples(index=False, name=None)) == expected


@pytest.mark.parametrize(
    ("point", "size"),
    [
        ({"beta": 0}, 0.1),
        ({"beta": 1e-9, "gamma": 1}, 0.1),
        ({"beta": 1, "observer_density": 0}, 1),
        ({"beta": 1, "observer_density": 0.1}, 1),
    ],
)
def test_with_under_two_reports_all_nodes_tie_and_the_row_counts(tmp_path, point, size):
    summary = run(tmp_path, fixed={"network": nx.cycle_graph(10), "methods": METHODS} | point).summary()
    columns = ["realizations", "precision", "css95", "error_distance", "unscored", "size"]
    assert summary[columns].values.tolist() == [[12, 0.1, 10, 2.5, 1, size]] * 4


def test_the_largest_component_is_used_and_recorded(tmp_path):
    graph = nx.Graph([("a", "b"), ("b", "c"), ("c", "c"), ("x", "y")])
    rows = run(tmp_path, rumour_size, fixed={"network": graph, "beta": 0.5}).rows()
    assert (set(rows["nodes"].to_pylist()), set(rows["size"].to_pylist())) == ({3}, {1})


def test_a_path_of_70000_nodes(tmp_path):
    fixed = {"network": igraph.Graph.Ring(70_000, circular=False), "beta": 1, "observer_density": 0.0003}
    rows = run(tmp_path, fixed=fixed | {"methods": METHODS}, realizations=1).rows()
    assert (rows["reports"].to_pylist(), rows["rank"].to_pylist()) == ([21] * 4, [1] * 4)


def test_a_file_may_be_reordered_but_not_changed(tmp_path):
    path, lines = tmp_path / "ring.txt", [f"{node} {(node + 1) % 9}" for node in range(9)]
    path.write_text("\n".join(lines))
    first = run(tmp_path / "out", rumour_size, fixed={"network": path, "beta": 0.5, "gamma": 0.5}).rows()
    path.write_text("\n".join(lines[::-1]))
    assert (
        run(tmp_path / "out", rumour_size, fixed={"network": path, "beta": 0.5, "gamma": 0.5})
        .rows()
        .equals(first)
    )
    path.write_text("\n".join([*lines[1:], "0 4"]))
    with pytest.raises(InputError, match="other content or code for network ring"):
        run(tmp_path / "out", rumour_size, fixed={"network": path, "beta": 0.5, "gamma": 0.5})


def test_a_seed_gives_the_sizes_that_it_always_has(tmp_path):
    """Published numbers rest on this. It fails if a stream's key, or igraph's generators, change."""
    rows = run(tmp_path, rumour_size, 3, grid={"network": MODELS}, fixed={"beta": 0.4, "gamma": 0.5}).rows()
    assert np.round(pc.multiply(rows["size"], rows["nodes"])).tolist() == [1, 108, 103, 5, 86, 89]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"beta": 1.2}, "beta is 1.2; give a number from 0 to 1"),
        ({"alpha": -1}, "alpha is -1"),
        ({"observer_density": 10}, "observer_density is 10"),
        ({"methods": ["lptv", "pearsen"]}, "did you mean 'pearson'"),
        ({"methods": []}, "methods is empty"),
        ({"method": "lptv"}, "did you mean 'methods'"),
        ({"network": "no-such-file.txt"}, "no-such-file.txt"),
        ({"network": 1000}, "give a model"),
    ],
)
def test_a_mistake_is_refused_when_the_sweep_is_defined(change, message):
    with pytest.raises(InputError, match=message):
        Sweep(localization, fixed={"network": MODELS[0], "beta": 0.5} | change)
