import math

import networkx as nx
import numpy as np
import pytest

from raysim import InputError, Snapshot, as_network, read_arrivals, read_counts, read_snapshot
from raysim.files.node_values import read_candidates, read_coordinates, read_prior
from raysim.files.observations import read_observation

NETWORK = as_network(nx.path_graph(["AA", "NA", "PW", "ZW"]))


@pytest.fixture
def file(tmp_path):
    def write(text):
        (path := tmp_path / "table.csv").write_text(text, encoding="utf-8")
        return path

    return write


def either(path, **of_snapshot):
    columns = {"arrival_columns": None, "snapshot_columns": None}
    return read_observation(
        path, NETWORK, of_snapshot=of_snapshot, date_order=None, skip_unknown=False, **columns
    )


@pytest.mark.parametrize(
    "text",
    [
        "node,time\nAA,<2\nNA,0..5\nPW,<NA>\nZW,8\n",
        "node;time\nAA;<= 2,0\nNA;0 .. 5,0\nPW;\nZW;8\n",
        "node,time\nAA,<2020-01-24\nNA,2020-01-22..2020-01-27\nPW,\nZW,2020-01-30\n",
        "node,time\nAA,≤24.01.2020\nNA,22.01.2020..27.01.2020\nPW,\nZW,30.01.2020\n",
    ],
)
def test_a_cell_may_be_an_interval(file, text):
    arrivals = read_arrivals(file(text), NETWORK)
    np.testing.assert_equal(
        [arrivals.earliest, [*arrivals.values()]], [[-np.inf, 0, np.nan, 8], [2, 5, np.nan, 8]]
    )


def test_a_snapshot_is_read_as_it_would_be_given(file):
    read = read_snapshot(file("Node;State\nNA;recovered\nAA;s\nPW;NA\nNA;R\n"), NETWORK, age=2)
    np.testing.assert_equal(read.on(NETWORK), Snapshot({"AA": "S", "NA": "R"}, age=2).on(NETWORK))


def test_with_times_a_node_may_be_tested_twice(file):
    path = file("who,day,result\nNA,20/01/2020,no\nNA,23/01/2020,yes\nAA,,\nXX,25/01/2020,yes\n")
    tests = read_snapshot(path, NETWORK, columns="who,result,day", age="1w", skip_unknown=True).on(NETWORK)
    assert (tests.nodes.tolist(), tests.times.tolist(), tests.age) == ([1, 1], [-3, 0], 7)


def test_the_columns_tell_arrivals_from_a_snapshot(file):
    assert isinstance(either(file("node,state\nAA,I\n")), Snapshot)
    assert isinstance(either(file("node,time,state\nAA,3,I\n")), Snapshot)
    assert dict(either(file("node,time,state\nAA,3,Ohio\n"))) == {"AA": 3}


def test_tables_of_nodes(file, caplog):
    path = file("node,Population,lat,lon\nAA,5,1,2\nNA,0,,\nXX,7,3,4\n")
    assert (read_prior(path, NETWORK), read_coordinates(path, NETWORK)) == (
        {"AA": 5, "NA": 0},
        {"AA": [2, 1]},
    )
    assert "line 4: node is 'XX', which is not in the network" in caplog.text
    assert read_candidates([str(file("node\nNA\n")), "PW, ZW"], NETWORK) == ["NA", "PW", "ZW"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("node,state\nAA,ill\n", "line 2: state is 'ill'; give S, E, I or R"),
        ("node,state\nAA,I\nAA,S\n", "line 3: node is 'AA', which line 2 gives another state"),
        ("node,state,time\nAA,I,3\nNA,S,\n", "line 3: time is empty; give the time of every test"),
        ("node,status\nAA,I\n", r"no column 'time' or 'state' \(did you mean 'status'"),
        ("node,time\nAA,6..3\n", "line 2: time is '6..3'; give an interval's first end"),
        ("place,date,cases\nAA,1\n", "has no counts"),
        ("node,time\nAA,3..\n", "line 2: time is '3..'"),
        ("node,time\nAA,>3\nNA,4\n", "line 2: time is '>3'"),
        ("node,time\nAA,3\nAA,<3\n", "gives another time"),
    ],
)
def test_a_bad_cell_is_named(file, text, message):
    with pytest.raises(InputError, match=message):
        either(file(text))


def test_a_snapshots_option_is_not_ignored_on_arrivals(file):
    with pytest.raises(InputError, match="--age is for a snapshot"):
        either(file("node,time\nAA,3\n"), age=math.pi)


@pytest.mark.parametrize(
    "text",
    [
        "node,time,cases\nAA,2020-01-22,0\nAA,2020-01-24,5\nAA,2020-01-23,2\nNA,2020-01-24,1\nPW,2020-01-24,0\n",
        "Cases\nDate;Region;Country;New cases\n23.01.2020;x;AA;2\n24.01.2020;x;NA;1\n24.01.2020;x;PW;0\n",
        "State,Country,Lat,1/22/20,1/23/20,1/24/20\nn,AA,1.5,0,0,1\ns,AA,2,0,2,2\n,NA,3,0,0,1\n,PW,4,0,0,0\n",
        "date,AA,NA,PW,ZW\n2020-01-22,0,0,0,\n2020-01-23,2,,0,\n2020-01-24,0,1,0,\n",
        ",AA,NA,PW\n2020-01-23,2,0,0\n2020-01-24,0,1,0\n",
    ],
)
def test_counts_of_cases_give_first_arrivals(file, text):
    arrivals = either(file(text))
    np.testing.assert_equal(dict(arrivals), {"AA": 0, "NA": 1, "PW": np.nan})
    assert str(arrivals.times.origin.date()) == "2020-01-23"


def test_counts_under_other_names_are_read_with_the_option_that_is_named(file):
    path = file("where,when,ill\nAA,3,0\nAA,5,1\nNA,4,2\n")
    with pytest.raises(InputError, match="--count-columns"):
        either(path)
    assert dict(read_counts(path, NETWORK, columns="where,when,ill")) == {"AA": 5, "NA": 4}


def test_days_and_places_that_are_both_numbers_need_a_name_in_the_corner(file):
    network, rows = as_network(nx.path_graph(3)), "0,1,2\n0,0,1,1\n1,0,1,1\n2,1,1,1\n"
    assert dict(read_counts(file("day," + rows), network)) == {0: 2, 1: 0, 2: 0}
    assert dict(read_counts(file("node," + rows), network)) == {0: 1, 1: 1, 2: 0}
    with pytest.raises(InputError, match="no table of cases"):
        read_counts(file("," + rows), network)


def test_a_count_of_no_cases_is_no_arrival(file):
    np.testing.assert_equal(dict(either(file("node,time,cases\nAA,3,1\nNA,4,0\n"))), {"AA": 3, "NA": np.nan})
