import networkx as nx
import numpy as np
import pandas as pd
import pytest

from raysim import InputError, Snapshot, draw_location, locate
from raysim.plots.style import images

PATH = nx.path_graph(["$a$", "b", "c", "d", "e"])


def marks(axes):
    return {points.get_label(): np.array(points.get_offsets()) for points in axes.collections}


def test_times_are_drawn_against_hops_from_the_best_candidate_at_the_users_coordinates():
    times = {"$a$": "<3", "c": (1, 2), "e": 6, "d": None}
    found = locate(PATH, times, method="earliest")
    places = pd.DataFrame({"x": [0, 1, 2, 3], "y": [5, 5, 6, 6]}, index=["$a$", "b", "c", "d"])
    on_map, evidence = draw_location(found, coordinates=places).axes[:2]
    assert "(4 of 5 nodes)" in on_map.get_title()
    assert marks(on_map)["observer, reached"].tolist() == [[0, 5], [2, 6]]
    assert marks(evidence)["report"].round().tolist() == [[0, 2], [2, 6]]
    assert marks(evidence)["by then"].round().tolist() == [[2, 3]]


def test_a_snapshot_is_drawn_as_shares_of_states_by_distance():
    found = locate(PATH, Snapshot({"$a$": "S", "b": "I", "c": "R", "d": "I", "e": "I"}), method="jordan")
    figure = draw_location(found)
    assert [[bar.get_height() for bar in bars] for bars in figure.axes[1].containers] == [
        [1, 0, 0],
        [0, 1, 0.5],
        [0, 0, 0.5],
    ]


@pytest.mark.parametrize("times", [{"b": None}, {"$a$": "2020-01-02T05:00Z", "e": "2020-01-09T05:00Z"}])
def test_no_answer_and_zoned_dates_are_drawn_too(times):
    assert images(draw_location(locate(PATH, times, simulations=0)), ["svg"])


def test_coordinates_of_other_nodes_are_refused():
    with pytest.raises(InputError, match="place none of the network's nodes"):
        draw_location(locate(PATH, {"b": 1}, method="earliest"), coordinates={"z": (0, 0)})
