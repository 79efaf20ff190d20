import datetime
import math

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from estimators import Arrivals, Contacts, InputError, Snapshot, as_network
from estimators.observe.snapshot import EXPOSED, HEARD, INFECTIOUS, RECOVERED, SUSCEPTIBLE

PATH = as_network(nx.path_graph(6))
DAY = pd.Timestamp("2020-01-22")


@pytest.mark.parametrize(
    ("values", "state"),
    [
        (["S", "s", " Susceptible", "no", "NO", False, np.False_, 0, 0.0], SUSCEPTIBLE),
        (["E", "exposed"], EXPOSED),
        (["I", "i", "Infectious", "Ｉ"], INFECTIOUS),
        (["infected"], EXPOSED | INFECTIOUS),
        (["R", "recovered", "removed"], RECOVERED),
        (["yes", "Heard", True, np.True_, 1, np.int64(1), "1"], HEARD),
    ],
)
def test_states_have_many_spellings(values, state):
    assert set(Snapshot(dict(enumerate(values))).states) == {state}


def test_a_node_with_no_state_was_not_seen():
    snapshot = Snapshot(pd.Series([None, math.nan, pd.NA, "", "I", "S"], dtype=object), age=3)
    tests = snapshot.on(PATH, step=2)
    assert (len(snapshot), snapshot.reached) == (2, 1)
    assert (tests.nodes.tolist(), tests.times.tolist(), tests.age) == ([4, 5], [0, 0], 1.5)


@given(order=st.permutations(range(4)))
def test_dated_tests_count_back_from_the_latest_in_any_order(order):
    days = DAY + pd.to_timedelta([0, 4, 1, 4], "D")
    table = pd.DataFrame({"node": [2, 2, 0, 1], "state": list("SRIS"), "time": days}).iloc[list(order)]
    tests = Snapshot(table, age=datetime.timedelta(weeks=1), false_negatives=0.1).on(PATH, step=0.5)
    assert (tests.nodes.tolist(), tests.times.tolist()) == ([0, 1, 2, 2], [-6, 0, -8, 0])
    assert (tests.age, tests.false_negatives, tests.heard(3).tolist()) == (14, 0.1, [True, False, True])


def test_dates_are_put_on_the_clock_of_the_contacts():
    contacts = Contacts.from_columns([DAY, DAY + pd.Timedelta("9D")], [0, 1], [1, 2], duration="1h")
    assert Snapshot({0: "I"}, time="2020-01-25 12:00").on(contacts).moment == 3.5
    assert Arrivals({0: "2020-01-27", 1: "2020-01-24"}).reference_on(contacts) == 2


@pytest.mark.parametrize(
    "times",
    [
        ["<2", "3..6", 4, None],
        ["<= 2", " 3 .. 6", "4", ""],
        ["≤2", (3, 6), [4, 4], math.nan],
        [(None, 2), pd.Interval(3, 6), 4.0, pd.NA],
        [(-math.inf, 2), (3.0, 6.0), np.float32(4), math.inf],
    ],
)
def test_intervals_have_many_spellings(times):
    arrivals = Arrivals(dict(zip([3, 2, 1, 0], times, strict=True)))
    np.testing.assert_equal(arrivals.on(PATH)[1], [np.nan, 4, 6, 2])
    np.testing.assert_equal(arrivals.earliest_on(PATH), [np.nan, 4, 3, -np.inf])


def test_intervals_of_dates():
    arrivals = Arrivals(pd.Series(["<2020-01-24", "2020-01-22..2020-01-27", datetime.date(2020, 1, 30)]))
    assert (arrivals.origin, list(arrivals.values())) == (DAY, [2, 5, 8])
    assert arrivals.earliest.tolist() == [-math.inf, 0, 8]
    assert Arrivals({0: "2020-01-22", 1: (DAY, DAY)}).earliest is None


@pytest.mark.parametrize(
    ("times", "shown"),
    [
        ([10, 14], "9"),
        ([10, 14.5], "8.7"),
        ([10, 14.123456], "8.72"),
        (["2020-01-22", "2020-01-26"], "2020-01-21"),
        (["2020-01-22 05:00", "2020-01-26"], "2020-01-20 22:00:00"),
        (["2020-01-22 05:01", "2020-01-26"], "2020-01-20 22:00:00"),
    ],
)
def test_a_worked_out_time_is_no_finer_than_the_data(times, shown):
    assert Arrivals(dict(enumerate(times))).describe(-1.2789, span=5) == shown


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Snapshot({"ann": "sick"}), "state of node 'ann' is 'sick'; give S, E, I or R"),
        (lambda: Snapshot({0: 2}), "state of node 0 is 2"),
        (lambda: Snapshot(["S"]), "states is a list"),
        (lambda: Snapshot(pd.DataFrame({"who": [0]})), "give node, state"),
        (lambda: Snapshot({0: "I"}, age=-1), "age is -1"),
        (lambda: Snapshot({0: "I", 1: "S"}, time={0: 3}), "node 1 has a state but no time"),
        (lambda: Snapshot({0: "I"}, false_positives=0.6, false_negatives=0.5), "tells nothing"),
        (lambda: Snapshot({9: "I"}).on(PATH), "node 9 is not in the network"),
        (lambda: Arrivals({0: "6..3"}), "swap its ends"),
        (lambda: Arrivals({0: (3, None)}), "give its end too"),
        (lambda: Arrivals({0: ">3"}), "'>3', which is not a number"),
        (lambda: Arrivals({0: "now"}), "'now', which is not a number"),
        (lambda: Arrivals({0: "I", 1: "S"}), r"give Snapshot\(states\)"),
    ],
)
def test_a_mistake_is_named(make, message):
    with pytest.raises(InputError, match=message):
        make()
