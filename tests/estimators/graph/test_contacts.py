import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from estimators import Contacts, Epidemic, InputError, as_network, locate, place, simulate

rows = st.lists(
    st.tuples(st.integers(0, 12), st.integers(0, 5), st.integers(0, 5), st.integers(0, 4)), max_size=30
).map(lambda some: [(0, 0, 1, 1), *some])


def contacts_of(rows, **options):
    start, one, other, length = np.array(rows).T
    return Contacts.from_columns(start, one, other, end=start + length, **options)


def moments(contacts):
    """Each whole unit of time that each pair is in contact, as often as it counts."""
    table = contacts.table().astype(int).itertuples(index=False)
    return sorted((i, j, time) for start, end, i, j in table for time in range(start, end))


@given(rows, st.booleans())
def test_a_pair_is_in_contact_for_the_union_of_its_rows_in_any_order(rows, directed):
    contacts = contacts_of(rows, directed=directed)
    pairs = [
        ((i, j) if directed else sorted((i, j)), start, length) for start, i, j, length in rows if i != j
    ]
    expected = {(*pair, start + step) for pair, start, length in pairs for step in range(length)}
    assert moments(contacts) == sorted(expected)
    assert contacts_of(rows[::-1], directed=directed).fingerprint == contacts.fingerprint
    assert len(contacts.starts) + sum(contacts.dropped) == len(rows)

    network, matrix = contacts.aggregated(per=2), np.zeros((contacts.nodes,) * 2)
    for *pair, _ in expected:
        matrix[tuple(contacts.positions(pair))] += 0.5
    assert np.array_equal(
        network.to_scipy(network.weights).toarray(), matrix if directed else matrix + matrix.T
    )


@given(rows, st.integers(0, 99))
def test_a_shuffle_keeps_the_aggregate_and_the_starts(rows, seed):
    contacts = contacts_of(rows)
    shuffled = contacts.shuffled(seed)
    assert shuffled.aggregated().fingerprint == contacts.aggregated().fingerprint
    assert sorted(shuffled.starts) == sorted(contacts.starts)


def test_a_shuffle_undoes_the_order():
    chain = Contacts.from_columns(range(30), range(30), range(1, 31), duration=1)
    sizes = [simulate(each, Epidemic(1e3), source=0, start=0).reached for each in (chain, chain.shuffled(1))]
    assert sizes[0] == 31 > 8 > sizes[1]


@given(rows)
def test_direction_and_components_keep_the_times(rows):
    contacts = contacts_of(rows, directed=True)
    assert moments(as_network(contacts, directed=False)) == moments(contacts_of(rows))
    assert moments(contacts.reversed()) == sorted((j, i, time) for i, j, time in moments(contacts))
    component = pickle.loads(pickle.dumps(contacts.largest_component()))
    assert not component.starts.flags.writeable
    assert moments(component) == [moment for moment in moments(contacts) if moment[0] in component.labels]


def test_placement_and_pearson_use_who_ever_met_and_other_locators_refuse():
    chain = Contacts.from_columns(range(8), range(8), range(1, 9), duration=1)
    assert place(chain, 1).observers == [4]
    assert locate(chain, {0: 3, 5: 2, 8: 5}, method="pearson").best == [3]
    for options in ({"method": "arrival"}, {"method": "lptv", "process": Epidemic(1)}):
        with pytest.raises(InputError, match="needs a static network"):
            locate(chain, {0: 3, 5: 2}, **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "give how long each lasts"),
        ({"duration": 0}, "duration is 0"),
        ({"duration": "20s"}, "plain numbers"),
        ({"end": [6, 7], "duration": 1}, "leave the duration out"),
        ({"end": [6, 5]}, "contact 2 ends at 5, before it starts at 6"),
        ({"end": [5, 6]}, "no contact between two nodes that lasts"),
        ({"end": [6, None]}, "contact 2 lacks"),
        ({"end": [6]}, "differ in length"),
        ({"time": pd.to_datetime(["2020-01-01 10:00", "2020-01-01 10:01"]), "duration": 20}, "add its unit"),
    ],
)
def test_a_mistake_is_named(options, message):
    with pytest.raises(InputError, match=message):
        Contacts.from_columns(**{"time": [5, 6], "one": ["a", "b"], "other": ["b", "c"]} | options)
