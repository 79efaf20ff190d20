"""Sweeps over any process, by the names of its settings."""

import networkx as nx
import numpy as np
import pytest
from scipy import stats

from raysim import (
    BarabasiAlbert,
    BurstyContacts,
    Epidemic,
    InputError,
    Results,
    Rumour,
    Sweep,
    Threshold,
    as_network,
    credible_sets,
    localization,
    outbreak_curves,
    rumour_size,
)

NETWORK = BarabasiAlbert(60, 4)
BURSTS = BurstyContacts(NETWORK, slots=100, contacts=10)
FOLLOWS = nx.gnm_random_graph(40, 110, 1, directed=True)


def coin(rng, network, sources, *, chance=0.5):
    times = np.where(rng.random(network.nodes) < chance, 1, np.nan)
    times[sources] = 0
    return times


def sizes(results):
    return results.rows().to_pandas()["size"].to_numpy().reshape(-1, 20)


def test_a_setting_gives_the_same_rows_by_name_or_inside_the_process(run):
    ways = [
        {"grid": {"rate": [0.3, 0.6]}, "fixed": {"recovery": 1}},
        {"grid": {"rate": [0.3, 0.6]}, "fixed": {"process": Epidemic(9, 1)}},
        {"grid": {"rate": [0.3, 0.6]}, "fixed": {"process": Epidemic, "recovery": 1}},
        {"grid": {"process": [Epidemic(0.3, 1), Epidemic(0.6, 1)]}, "fixed": {}},
    ]
    results = [
        run(rumour_size, str(at), grid=way["grid"], fixed=way["fixed"] | {"network": NETWORK})
        for at, way in enumerate(ways)
    ]
    slow, fast = sizes(results[0])
    assert (slow <= fast).all()
    assert slow.mean() < fast.mean()
    assert all(np.array_equal(sizes(each), [slow, fast]) for each in results)
    assert results[1].summary()[["process", "rate"]].to_numpy().tolist() == [
        ["Epidemic(recovery=1)", rate] for rate in (0.3, 0.6)
    ]
    assert results[3].compare("size", {"process": Epidemic(0.6, 1)}, {"process": Epidemic(0.3, 1)})[
        "difference"
    ].item() == pytest.approx((fast - slow).mean())


def test_a_rumour_as_a_process_gives_the_rows_of_its_rates(run):
    by_name = run(localization, "a", fixed={"network": NETWORK, "beta": 0.4, "alpha": 0.3}).rows()
    as_process = run(localization, "b", fixed={"network": NETWORK, "process": Rumour(0.4, 0.3)}).rows()
    outputs = by_name.column_names[by_name.column_names.index("method") :]
    assert as_process.select(outputs).equals(by_name.select(outputs))


def test_a_row_is_the_same_alone_as_among_other_processes_sources_and_ends(run):
    processes = [
        {"process": Epidemic(1, latent=stats.gamma(2))},
        {"process": Threshold, "threshold": 0.1},
        {"process": coin, "chance": 0.7},
    ]
    fixed, grid = (
        {"network": FOLLOWS, "methods": ["pearson", "arrival"], "observer_density": 0.3},
        {"sources": [1, 3], "until": [3, None]},
    )
    sweep = Sweep(localization, points=processes, grid=grid, fixed=fixed, realizations=2)
    results = run(localization, points=processes, grid=grid, fixed=fixed, realizations=2)
    for row in results.rows().to_pylist():
        replay = sweep.replay(results, row)  # it raises unless the row is as stored
        assert len(replay.outbreak.sources) == row["sources"]


def test_a_users_process_has_its_settings_swept_and_an_edit_is_noticed(run):
    def edited(rng, network, sources, *, chance):
        return coin(rng, network, sources, chance=chance / 2)

    edited.__name__ = "coin"
    definition = {"grid": {"chance": [0.2, 0.9]}}
    results = run(rumour_size, fixed={"network": NETWORK, "process": coin}, **definition)
    np.testing.assert_allclose(sizes(results).mean(axis=1), [0.2, 0.9], atol=0.05)
    with pytest.raises(InputError, match="other content or code for process coin"):
        run(rumour_size, fixed={"network": NETWORK, "process": edited}, **definition)


def test_laws_are_named_in_the_rows_and_a_folder_is_extended_with_more(run, tmp_path):
    fixed = {"network": NETWORK, "rate": 1}
    for laws in ([stats.gamma(2)], [stats.gamma(2), stats.gamma(3), 2]):
        run(rumour_size, grid={"infectious": laws}, fixed=fixed)
    assert Results(tmp_path / "out").summary()["infectious"].tolist() == ["gamma(2)", "gamma(3)", "2"]


@pytest.mark.parametrize("form", ["graph", "function", "file"])
def test_direction_is_a_parameter_and_without_it_rows_are_those_of_the_undirected_network(
    run, tmp_path, form
):
    nx.write_edgelist(FOLLOWS, tmp_path / "follows.txt", data=False)
    network = {"graph": FOLLOWS, "function": lambda rng: FOLLOWS, "file": tmp_path / "follows.txt"}[form]
    rates = {"beta": 0.3, "gamma": 0.5}
    both = sizes(run(rumour_size, grid={"directed": [False, True]}, fixed=rates | {"network": network}))
    for expected, graph in zip(both, (FOLLOWS.to_undirected(), FOLLOWS), strict=True):
        assert np.array_equal(
            sizes(run(rumour_size, str(graph), fixed=rates | {"network": graph})), [expected]
        )


def test_rows_that_were_made_without_direction_are_kept_by_directed_false(run):
    stored = run(rumour_size, fixed={"network": FOLLOWS.to_undirected(), "beta": 0.3, "gamma": 0.5})
    resumed = run(rumour_size, fixed={"network": FOLLOWS, "directed": False, "beta": 0.3, "gamma": 0.5})
    assert resumed.parts.footers.keys() == stored.parts.footers.keys()
    assert np.array_equal(sizes(resumed), sizes(stored))


def test_a_graphs_own_weights_count_only_where_they_are_asked_for(run):
    graph = nx.karate_club_graph()
    processes = [Epidemic(0.2, 1), Epidemic(0.2, 1, weighted=True)]
    found = sizes(run(rumour_size, grid={"process": processes}, fixed={"network": graph}))
    networks = [as_network(graph, name="a"), as_network(graph, name="b", weights=True)]
    expected = sizes(run(rumour_size, "b", grid={"network": networks}, fixed={"process": processes[0]}))
    assert np.array_equal(found, expected)
    assert found[0].mean() < found[1].mean()


def test_curves_are_those_of_the_replayed_outbreak(run):
    definition = {
        "grid": {"shuffled": [False, True]},
        "fixed": {"network": BURSTS, "rate": 2, "recovery": 0.03, "latent": 2, "tree": True},
    }
    results = run(outbreak_curves, **definition)
    for row in results.rows().to_pylist()[::7]:
        outbreak = Sweep(outbreak_curves, **definition).replay(results, row).outbreak
        assert row["time"] == pytest.approx(np.linspace(0, 100, 101))
        curves = outbreak.curves(outbreak.start + np.array(row["time"]))
        assert [row[state] for state in "SEIR"] == (curves[list("SEIR")].to_numpy().T / 60).tolist()
        assert row["infectors"] == outbreak.infectors.tolist()
    assert results.compare("size", {"shuffled": True}, {"shuffled": False})["difference"].item() > 0


def test_generated_contacts_are_as_many_and_as_bursty_as_asked():
    for burstiness in (-0.5, 0, 0.4):
        contacts = BurstyContacts(NETWORK, slots=10**6, contacts=200, burstiness=burstiness).draw(1)
        gaps = np.diff(contacts.starts.reshape(contacts.edges, 200))
        assert gaps.min() >= 1
        assert (gaps.std() - gaps.mean()) / (gaps.std() + gaps.mean()) == pytest.approx(burstiness, abs=0.02)
        assert np.histogram(contacts.starts, 4, (0, 10**6))[0] == pytest.approx(
            [len(contacts.starts) / 4] * 4, rel=0.1
        )


def test_arrivals_sets_are_calibrated_on_the_process_and_direction_that_it_is_told(run):
    fixed = {"network": FOLLOWS, "process": Epidemic(1, 0.7, latent=1), "observer_density": 0.4}
    summary = run(credible_sets, fixed=fixed, realizations=6).rows().to_pandas().query("reports > 1")
    assert summary["coverage"].mean() > 0.7
    assert summary["set_size"].median() < 25


@pytest.mark.parametrize(
    ("experiment", "fixed", "message"),
    [
        (rumour_size, {"rate": -1}, "rate is -1"),
        (rumour_size, {"delay": stats.norm()}, "negative times"),
        (rumour_size, {"rate": 1, "beta": 0.5}, "no process has all"),
        (rumour_size, {"rate": 1, "untill": 3}, "did you mean 'until'"),
        (rumour_size, {"process": Threshold(0.2), "rate": 1}, "unknown parameter 'rate'"),
        (rumour_size, {"process": Threshold}, "Threshold needs threshold"),
        (rumour_size, {"rate": 1, "shuffled": True}, "no times to shuffle"),
        (rumour_size, {"rate": 1, "source": 60}, "source 60 is not in the network"),
        (rumour_size, {"rate": 1, "sources": 61}, "from 1 to 60"),
        (rumour_size, {"rate": 1, "start": 3}, "is static"),
        (rumour_size, {"rate": 1, "network": FOLLOWS, "source": [1, 99]}, "source 99 is not in the network"),
        (
            rumour_size,
            {"rate": 1, "network": nx.Graph([(0, 1), (1, 2), (3, 4)]), "source": 4},
            "outside the largest",
        ),
        (rumour_size, {"beta": 0.5, "network": BURSTS}, "has timed contacts; use Epidemic"),
        (localization, {"rate": 1, "network": BURSTS}, "lptv needs a static network"),
        (localization, {"threshold": 0.1}, "lptv needs delays"),
        (localization, {"rate": 1, "methods": [lambda network, observers, times, beta: 0]}, "needs beta"),
        (outbreak_curves, {"rate": 1}, "needs horizon"),
    ],
)
def test_a_mistake_is_named_before_any_work(experiment, fixed, message):
    with pytest.raises(InputError, match=message):
        Sweep(experiment, fixed={"network": NETWORK} | fixed)


@pytest.mark.parametrize(
    ("fixed", "message"),
    [
        ({"beta": 0.5, "network": BURSTS.draw}, "has timed contacts; use Epidemic"),
        ({"rate": 1, "weighted": True, "network": NETWORK.draw}, "has no weights"),
    ],
)
def test_a_network_from_a_function_is_checked_once_it_is_drawn(run, fixed, message):
    draw = fixed["network"]
    with pytest.raises(InputError, match=message):
        run(rumour_size, fixed=fixed | {"network": lambda rng: draw(rng)})
