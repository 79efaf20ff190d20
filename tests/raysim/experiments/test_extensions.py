"""The parameters beyond the paper, and users' functions, inside the rumour experiments."""

import random
import subprocess
import sys
import textwrap

import networkx as nx
import numpy as np
import pytest
from scipy import stats

from estimators import InputError
from estimators.seeds.generators import global_state_kept
from estimators.seeds.streams import Streams
from raysim import BarabasiAlbert, Results, Sweep, localization, rumour_size
from raysim.cli.definitions import load_sweeps

SMALL = {"network": BarabasiAlbert(60, 4), "beta": 0.5}
OUTPUTS = ["realization", "precision", "rank", "error_distance", "size", "reports"]


def rows_of(sweep, folder, workers=1):
    return sweep.run(folder, workers=workers, progress=False).rows().to_pandas()


def replay(realization=0, **settings):
    sweep = Sweep(localization, fixed=SMALL | {"methods": "pearson"} | settings)
    (point,) = sweep.expanded.values.values()
    with global_state_kept():
        return sweep.protocol.replay(Streams(1, realization), point)


def correlation(network, observers, times, distances):
    with np.errstate(all="ignore"):
        return np.corrcoef(times, distances.T)[0, 1:]


def guess(network, observers, times, rng):
    return rng.random(network.nodes) + np.random.random(network.nodes) + random.random()  # noqa: NPY002


def leaves(rng, network, count):
    return np.argsort(network.degrees + np.random.random(network.nodes))[:count]  # noqa: NPY002


def small_world(rng):
    return nx.connected_watts_strogatz_graph(40, 4, 0.2)


def test_a_row_is_the_same_alone_as_among_all_other_settings():
    grid = {
        "alpha": [0.2, stats.beta(1, 5)],
        "coupling": [0, 1],
        "beta_heterogeneity": [0, 0.3],
        "placement": ["random", "degree", leaves],
        "timing_noise": [0, 1],
        "missed_reports": [0, 0.4],
    }
    sweep = Sweep(localization, grid=grid, fixed=SMALL | {"methods": ["lptv", "gmla", guess]})
    points = list(sweep.expanded.values.values())
    with global_state_kept():
        together = sweep.protocol.run(Streams(1, 2), sweep.protocol.prepare(points))
        for row, point in enumerate(points):
            alone = sweep.protocol.run(Streams(1, 2), sweep.protocol.prepare([point]))
            assert {name: values[0] for name, values in alone.items()} == {
                name: values[row] for name, values in together.items()
            }


def test_every_setting_meets_the_same_graph_source_and_observers():
    plain = replay()
    for settings in ({"coupling": 2}, {"beta_heterogeneity": 0.5}, {"gamma": stats.uniform(0, 1)}):
        other = replay(**settings)
        assert (other.network.fingerprint, other.source) == (plain.network.fingerprint, plain.source)
        assert other.observers == plain.observers
        assert not np.array_equal(other.arrival_times, plain.arrival_times)
    for settings in ({"placement": "degree"}, {"timing_noise": 1}, {"missed_reports": 0.5}):
        other = replay(**settings)
        assert np.array_equal(other.arrival_times, plain.arrival_times)
        assert other.reports != plain.reports


def test_noise_is_gaussian_and_each_node_has_one_draw():
    def errors(**settings):
        found = replay(network=BarabasiAlbert(1000, 4), **settings)
        return {node: time - found.arrival_times[node] for node, time in found.reports.items()}

    everywhere = errors(timing_noise=2, observer_density=1)
    assert stats.kstest(list(everywhere.values()), stats.norm(0, 2).cdf).pvalue > 0.01
    for node, error in errors(timing_noise=1, placement="degree").items():
        assert 2 * error == pytest.approx(everywhere[node])


def test_a_report_missed_at_one_level_is_missed_at_all_higher_ones():
    missed = []
    for level in (0.2, 0.6, 1):
        found = replay(network=BarabasiAlbert(1000, 4), observer_density=1, missed_reports=level)
        missed.append({node for node, time in found.reports.items() if np.isnan(time)})
        assert found.row["reports"] == 1000 - len(missed[-1]) == pytest.approx(1000 * (1 - level), abs=45)
    assert missed[0] < missed[1]
    assert (found.row["rank"], found.row["size"]) == (1000, 1)


def test_a_locator_is_told_the_mean_beta_of_unequal_edges():
    def told(network, observers, times, beta):
        return np.full(network.nodes, beta)

    assert replay(methods=told, beta_heterogeneity=0.5).scores[0] == 0.5
    graph = nx.Graph([(0, 1, {"weight": 1}), (1, 2, {"weight": 2})])
    for network in (graph, lambda rng: graph):
        assert replay(methods=told, network=network, weighted=True, observer_density=1).scores[0] == 0.625


@pytest.mark.parametrize("method", ["lptv", "gmla", "pearson"])
def test_edges_that_almost_never_pass_the_rumour_leave_scores_defined(method):
    for realization in range(5):
        found = replay(realization, methods=method, beta_heterogeneity=0.9, observer_density=0.5)
        assert not np.isnan(found.scores).any()
        assert found.row["rank"] == found.location.ranks[found.source]


def test_a_users_pearson_gives_our_rows(tmp_path):
    sweep = Sweep(
        localization, fixed=SMALL | {"alpha": 0.7, "methods": ["pearson", correlation]}, realizations=30
    )
    theirs, ours = (rows[OUTPUTS].to_numpy() for _, rows in rows_of(sweep, tmp_path).groupby("method"))
    assert np.array_equal(theirs, ours)


def test_a_locator_cannot_change_what_others_see(tmp_path):
    def scribbler(network, observers, times, distances, silent):
        for array in (
            observers,
            times,
            distances,
            silent,
            network.labels,
            network.weights,
            network.components,
        ):
            array[...] = 0
        with pytest.raises(ValueError, match="read-only"):
            network.adjacency.neighbours[0] = 0
        return np.zeros(network.nodes)

    def study(*methods):
        fixed = {"network": nx.karate_club_graph(), "beta": 0.2, "weighted": True, "observer_density": 0.3}
        sweep = Sweep(localization, fixed=fixed | {"methods": methods}, realizations=5)
        return rows_of(sweep, tmp_path / str(len(methods))).query("method != 'scribbler'")[OUTPUTS].to_numpy()

    assert np.array_equal(study(scribbler, correlation, "lptv"), study(correlation, "lptv"))


def test_rumour_size_sees_the_outbreaks_that_localization_sees(tmp_path):
    fixed = SMALL | {"gamma": 0.6, "coupling": 1, "beta_heterogeneity": 0.3, "gamma_heterogeneity": 0.2}
    sizes = rows_of(Sweep(rumour_size, fixed=fixed, realizations=10), tmp_path / "a")["size"]
    located = rows_of(
        Sweep(localization, fixed=fixed | {"methods": "pearson"}, realizations=10), tmp_path / "b"
    )
    assert sizes.nunique() > 3
    assert sizes.equals(located["size"])


def test_a_scripts_own_functions_give_the_same_rows_on_ray_and_an_edit_is_noticed(tmp_path):
    script = """
        import sys
        import networkx as nx, numpy as np
        from scipy import stats
        from raysim import Sweep, localization

        def world(rng): return nx.connected_watts_strogatz_graph(40, 4, 0.2)
        def anywhere(rng, network, count): return np.random.permutation(network.nodes)[:count]
        def nearby(network, observers, times, distances): return -distances[times.argmin()] * 1

        fixed = {"network": world, "beta": stats.beta(2, 2), "placement": anywhere, "methods": [nearby]}
        sweep = Sweep(localization, fixed=fixed, realizations=20)
        if __name__ == "__main__":
            sweep.run(sys.argv[1], workers=2)
    """
    path = tmp_path / "study.py"
    path.write_text(textwrap.dedent(script))
    subprocess.run([sys.executable, path, tmp_path / "ray"], check=True, timeout=300)
    (sweep,) = load_sweeps(str(path))
    assert Results(tmp_path / "ray").rows().to_pandas().equals(rows_of(sweep, tmp_path / "here"))
    assert len(rows_of(sweep.with_settings(realizations=21), tmp_path / "ray")) == 21
    for old, new, name in (
        ("* 1", "* 2", "method nearby"),
        ("0.2", "0.3", "network world"),
        ("[:count]", "[-count:]", "placement anywhere"),
    ):
        path.write_text(textwrap.dedent(script).replace(old, new))
        with pytest.raises(InputError, match=f"other content or code for {name}"):
            rows_of(load_sweeps(str(path))[0], tmp_path / "ray")


def test_a_users_network_is_new_in_each_realization_and_seeded():
    first, again, second = (replay(number, network=small_world).network.fingerprint for number in (0, 0, 1))
    assert first == again != second
    with pytest.raises(InputError, match="network model <lambda> returned None"):
        replay(network=lambda rng: None)


def pearson(network, observers, times):
    return network.degrees


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"placement": "kmedian"}, "did you mean 'k-median'"),
        ({"placement": lambda network: []}, r"must take \(rng, network, count\)"),
        ({"network": lambda: None}, r"must take \(rng\)"),
        ({"methods": [pearson]}, "rename it"),
        ({"timing_noise": -1}, "timing_noise is -1"),
        ({"missed_reports": 20}, "missed_reports is 20"),
        ({"weighted": True}, "has no weights"),
        ({"network": nx.path_graph(3), "alpha": {0: 0.5}}, "no value for node 1"),
    ],
)
def test_mistakes_are_refused_before_any_work(settings, message):
    with pytest.raises(InputError, match=message):
        Sweep(localization, fixed=SMALL | settings)


@pytest.mark.parametrize("name", ["coupling", "placement"])
def test_the_bundled_sweeps_run_and_their_parameter_matters(name, tmp_path):
    (sweep,) = load_sweeps(name)
    rows = rows_of(sweep.with_settings(realizations=1), tmp_path)
    assert rows.groupby(name)["rank"].sum().nunique() > 3
