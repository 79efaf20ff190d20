import datetime
import math

import networkx as nx
import pandas as pd
import pytest

import estimators
from estimators import InputError, Network
from raysim import read_arrivals


def nodes(*labels):
    return Network.from_edges(labels, [], [])


@pytest.mark.parametrize("cell", ["12", "12.0", " 12", '"12 "', "1.2E+01"])
@pytest.mark.parametrize("labels", [(12, 13), ("12", "012"), ("12.0", "a")])
def test_every_spelling_of_a_number_names_one_node(saved, cell, labels):
    assert dict(read_arrivals(saved(f"node,time\n{cell},3\n"), nodes(*labels))) == {labels[0]: 3}


def test_never_reached_differs_from_not_listed(saved):
    arrivals = read_arrivals(
        saved("node,time\nNA,\nDE,2020-01-02\nFR,2020-01-05\n"), nodes("NA", "DE", "FR", "IT")
    )
    assert list(arrivals) == ["NA", "DE", "FR"]
    assert math.isnan(arrivals["NA"])
    assert (arrivals["DE"], arrivals["FR"], arrivals.reached) == (0, 3, 2)


def test_long_accented_and_exported_labels_are_found(saved):
    assert dict(read_arrivals(saved(f"node,time\n{2**62 + 1},1\n"), nodes(2**62, 2**62 + 1))) == {
        2**62 + 1: 1
    }
    path = saved("who,when\nZoe\u0308,1\n'@ann,2\n'@ann,2\n")
    assert dict(read_arrivals(path, nodes("Zo\u00eb", "@ann"), columns="who,when")) == {
        "Zo\u00eb": 1,
        "@ann": 2,
    }


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (
            "DE,1\n\nXX,2\nYY,3",
            r"line 4: node is 'XX', which is not in the network \(nor are 1 more of the 3\)",
        ),
        ("7,1", "line 2: node is '7'.*did you mean '007'"),
        ("de,1", "did you mean 'DE'"),
        (",1", "line 2: node is empty"),
        ("DE,1\nDE,2", "line 3: node is 'DE', which line 2 gives another time"),
        ("DE,1\nDE,", "line 3: node is 'DE', which line 2 gives another time"),
    ],
)
def test_a_bad_node_is_named_with_its_line(saved, rows, message):
    with pytest.raises(InputError, match=message):
        read_arrivals(saved(f"node,time\n{rows}\n"), nodes("DE", "007"))


def test_a_label_that_a_spreadsheet_rounded_is_not_matched(saved):
    with pytest.raises(InputError, match="not in the network"):
        read_arrivals(saved("node,time\n1.23457E+18,1\n"), nodes(1234570000000000000, 5))


def test_dates_from_a_file_stay_dates_in_locate(tmp_path):
    network = estimators.as_network(nx.path_graph(9))
    (tmp_path / "a.csv").write_text("node,time\n0,2020-03-04\n5,2020-03-03\n8,2020-03-06")
    arrivals = read_arrivals(tmp_path / "a.csv", network)
    location = estimators.locate(network, arrivals, step=datetime.timedelta(days=1), simulations=100)
    assert pd.Timestamp("2020-02-20") < location.start <= pd.Timestamp("2020-03-03")
