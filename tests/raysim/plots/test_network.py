import io
import random

import igraph
import numpy as np

from raysim import draw_network, draw_outbreak, simulate
from raysim.plots import network_map as plots


def points(figure):
    """The places of each kind of node, by its name in the legend."""
    return {drawn.get_label(): np.asarray(drawn.get_offsets()) for drawn in figure.axes[0].collections}


def legend(figure):
    return [text.get_text() for text in figure.legends[0].get_texts()]


def test_observers_and_candidates_are_marked_and_labels_stay_text():
    graph = igraph.Graph.Ring(6)
    graph.vs["name"] = ["a", "b", "c", "_d", r"$\oops{$", "f"]
    figure = draw_network(
        graph, times={"a": 2, "b": 0, "_d": None}, candidates=[r"$\oops{$", "_d"], ranks=[2, 2]
    )
    drawn = points(figure)
    assert [len(drawn[kind]) for kind in ("other node", "observer, reached", "observer, never reached")] == [
        3,
        2,
        1,
    ]
    np.testing.assert_array_equal(figure.axes[0].lines[1].get_xydata(), drawn["observer, never reached"])
    assert legend(figure)[-2:] == [r"A: $\oops{$ (rank 2)", "B: _d (rank 2)"]
    figure.savefig(io.BytesIO(), format="svg")  # would raise if the dollar signs began mathematics


def test_an_outbreak_shows_its_source_and_every_infection():
    figure = draw_outbreak(simulate(igraph.Graph.Ring(7), beta=1, source=3), observers=[0])
    assert "true source: 3" in legend(figure)
    assert len(points(figure)["reached"]) == 6
    (told,) = (drawn for drawn in figure.axes[0].collections if drawn.get_label() == "who told whom")
    assert len(told.get_segments()) == 6


def test_the_picture_is_always_the_same_and_draws_no_random_numbers():
    graph = igraph.Graph([(0, 1), (1, 2), (3, 4)], n=6)
    state = random.getstate()
    first, second = (points(draw_network(graph, observers=[0]))["other node"] for _ in range(2))
    np.testing.assert_array_equal(first, second)
    assert np.isfinite(first).all()
    assert random.getstate() == state


def test_of_a_large_network_the_part_with_the_marks_is_drawn(monkeypatch):
    monkeypatch.setattr(plots, "MAX_DRAWN_NODES", 30)
    figure = draw_network(igraph.Graph.Ring(1000), times={490: 1, 512: 2, 0: 9}, candidates=[500])
    assert "(23 of 1,000 nodes)" in figure.axes[0].get_title()
    assert len(points(figure)["observer, reached"]) == 2
