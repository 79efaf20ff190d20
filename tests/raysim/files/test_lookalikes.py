"""Files that would pass for a plain edge list, and give a wrong network."""

import logging

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from estimators import InputError
from raysim import read_network
from tests.raysim.files.writers import pairs

EDGES = sorted(nx.karate_club_graph().edges)
SHUFFLED = np.random.default_rng(0).permutation(EDGES)


def listed(line, header="", edges=EDGES):
    """Each edge a, b by a format, in which t and later are a row's two numbers."""
    rows = (line.format(a=a, b=b, t=10 + row % 9, later=19 + row % 7) for row, (a, b) in enumerate(edges))
    return "\n".join([header, *rows]).lstrip("\n") + "\n"


@pytest.mark.parametrize(
    "header", ["caller,callee,start,end", "node1,node2,from,to", "ego,alter,from,to", "who,whom,from,to"]
)
@pytest.mark.parametrize(
    "time",
    [
        "16000000{}",
        "20{}",
        "2020-01-{}",
        "{}.01.2020",
        "202001{}",
        "{}.5",
        "{} Jan 2020",
        "20{}-01",
        "{}.01.20",
    ],
)
def test_the_times_of_a_tie_are_not_its_ends(saved, header, time):
    text = listed(f"{{a}},{{b}},{time.format('{t}')},{time.format('{later}')}", header)
    assert pairs(read_network(saved(text))) == set(EDGES)


@pytest.mark.parametrize(
    ("header", "line"),
    [
        ("node1,node2,from,to", "{a},{b},{t},{later}"),
        ("node1,node2,from,to", "{a},{b},20{t},"),
        ("from,to,node1,node2", "20{t},20{later},{a},{b}"),
        ("from,to,start,end", "{a},{b},{t},{later}"),
        ("kind,year,from,to", "x,20{t},{a},{b}"),
        ("who,whom,2020", "{a},{b},{t}"),
        ("start,end,km", "{a},{b},{t}"),
        ("", "{a} {b} 20{t} 20{later}"),
        ("", "{a} {b} kind{t}"),
        ('"from" "to"', '"1{a:02}{b:02}" {a} {b}'),
        ('"who"\t"whom"\t"n"', '"1{a:02}{b:02}"\t"{a}"\t"{b}"\t{t}'),
    ],
)
def test_the_ends_are_found_among_other_columns(saved, header, line):
    text = listed(line, header)
    assert pairs(read_network(saved(text))) == set(EDGES)


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        (listed("{a},{b},{t},{later}", "a,b,start,end"), "1,2"),
        (listed("{a},{b},{t},{later}", "a,b,from,to"), "1,2"),
        (listed("2020,{a},{b}", "year,a,b"), "2,3"),
        (listed("1 {a} {b} 1"), "2,3"),
        (listed("2020,u{a},item{b}"), "2,3"),
        (listed("2020 {a} {b}", edges=[(n, n + 1) for n in range(9)]), "2,3"),
        (listed("{t}00 {a} {b}", edges=[*EDGES, (3, 3)] + [edge[::-1] for edge in EDGES]), "2,3"),
        (listed("{a} -> {b}"), "1,3"),
        (listed("16000000{t} u{a} item{b}"), "2,3"),
        (listed("20{t},u{a},item{b}", "year,user,item"), "2,3"),
        (listed("e{a}-{b},u{a},item{b}", "id,user,item"), "2,3"),
        (listed("{a},{b},web,phone", "who,whom,source,target"), "1,2"),
    ],
    ids=range(12),
)
def test_columns_in_doubt_are_asked_about(saved, text, columns):
    with pytest.raises(InputError, match=f"--columns {columns}"):
        read_network(saved(text))


@pytest.mark.parametrize("line", ["hub {b}", "0 {b} 1", "0 {b} {t}.5", "0 {b} {t}"])
def test_a_star_is_a_star(saved, line):
    network = read_network(saved(listed(line, edges=[(0, leaf) for leaf in range(1, 41)])))
    assert (network.nodes, network.degrees.max()) == (41, 40)


@pytest.mark.parametrize("stem", ["gene", "node", "user", "drug"])
@pytest.mark.parametrize(("shift", "step"), [(0, -1), (0, 1), (1, 1), (100, -1)])
def test_a_header_that_looks_like_the_labels_is_asked_about(saved, stem, shift, step):
    edges = [(a + shift, b + shift) for a, b in EDGES[::step]]
    path = saved(listed(f"{stem}{{a}},{stem}{{b}}", f"{stem}1,{stem}2", edges))
    with pytest.raises(InputError, match="--header or --no-header"):
        read_network(path)
    assert read_network(path, header=True).edges == 78


def test_a_list_that_goes_on_from_v1_and_v2_has_no_header(saved):
    assert read_network(saved("v1,v2\nv1,v3\nv3,v4\n")).edges == 3


@pytest.mark.parametrize("stem", "VXp")
@pytest.mark.parametrize("shift", [2, 100])
def test_a_letter_with_1_and_2_that_the_list_does_not_go_on_from_is_asked_about(saved, stem, shift):
    with pytest.raises(InputError, match="--header or --no-header"):
        read_network(saved(listed(f"{stem}{{a}},{stem}{{b}}", f"{stem}1,{stem}2", SHUFFLED + shift)))


@pytest.mark.parametrize("header", ["who,whom,2020", "person,friend,1", "gene_a,gene_b,0.05"])
def test_usual_names_are_a_header_whatever_follows_them(saved, header):
    assert read_network(saved(listed("p{a},p{b},{t}", header))).nodes == 34


@pytest.mark.parametrize(
    "text",
    [
        listed("p{a},p{b},{t}", "mentor,pupil,2020"),
        listed("p{a},p{b}", "mentor,pupil", [*EDGES, (50, 51)]),
        "mentor,pupil\nann,bob\n",
    ],
    ids=["before a number", "beside a lone edge", "tiny"],
)
def test_two_words_that_are_on_no_other_line_are_asked_about(saved, text):
    with pytest.raises(InputError, match=r"on no other line.*--header or --no-header"):
        read_network(saved(text))


@pytest.mark.parametrize("header", ["node1,node2", "\ufeffnode1,node2", "who,whom", "source,target"])
def test_joined_files_lose_every_header(saved, header):
    text = listed("{a},{b}", header, EDGES[:40]) + listed("{a},{b}", header, EDGES[40:])
    assert pairs(read_network(saved(text))) == set(EDGES)


def test_pandas_column_numbers_are_no_edge(saved):
    for header, line in (("0,1", "p{a},p{b}"), ("0,1,2", "p{a},p{b},{t}"), ("# a note\n0,1", "p{a},p{b}")):
        assert read_network(saved(listed(line, header))).nodes == 34
    with pytest.raises(InputError, match="--header or --no-header"):
        read_network(saved(listed("10{a},10{b}", "0,1")))
    assert read_network(saved("0,1\n0,1\n2,3\n"), header=True).edges == 2
    assert read_network(saved("0,1\n2,3\n3,4\n4,2\n")).edges == 4


@pytest.mark.parametrize(("mark", "index"), [(",", True), ("\t", True), (",", False), (" ", False)])
@pytest.mark.parametrize("edges", [np.array(EDGES), SHUFFLED], ids=["sorted", "shuffled"])
def test_pandas_column_numbers_above_that_same_edge_or_an_index_are_a_header(saved, edges, index, mark):
    network = read_network(saved(pd.DataFrame(edges).to_csv(sep=mark, index=index)))
    assert (pairs(network), network.dropped) == (set(EDGES), (0, 0, 0))


def test_a_first_row_of_0_and_1_that_is_a_cell_short_is_asked_about(saved):
    path = saved(pd.DataFrame(EDGES).to_csv(sep=" "))
    with pytest.raises(InputError, match=r"pandas' index.*--header or --no-header"):
        read_network(path)
    assert pairs(read_network(path, header=True)) == set(EDGES)


@pytest.mark.parametrize("line", ["{a},{b}", "{a} {b}", "{a},{b},2"])
@pytest.mark.parametrize(
    "edges",
    [
        EDGES,
        list(nx.path_graph(40).edges),
        list(nx.dfs_edges(nx.karate_club_graph(), 0)),
        list(nx.convert_node_labels_to_integers(nx.les_miserables_graph()).edges),
        [(node, (node + step) % 20) for step in (1, 2) for node in range(20)],
        [(node, (node + step) % 64) for node in range(64) for step in (1, 8)],
        pd.factorize(SHUFFLED.ravel())[0].reshape(-1, 2).tolist(),
    ],
    ids=["sorted", "path", "search", "a leaf first", "ring", "torus", "numbered as they come"],
)
def test_a_list_that_begins_with_the_edge_0_1_keeps_it(saved, edges, line):
    assert tuple(edges[0]) == (0, 1)
    assert pairs(read_network(saved(listed(line, edges=edges)))) == {tuple(sorted(edge)) for edge in edges}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n".join(nx.generate_edgelist(nx.davis_southern_women_graph())), "line 1: .*labels hold spaces"),
        ("\n".join(nx.generate_edgelist(nx.davis_southern_women_graph(), data=False)), "may be one label"),
        ("\n".join(nx.generate_edgelist(nx.grid_2d_graph(4, 4))), "labels hold spaces"),
        ("\n".join(nx.generate_edgelist(nx.grid_2d_graph(4, 4), data=False)), "printed list"),
        (listed("({a}, {b})"), "printed list"),
        (listed("[{a}, {b}]"), "printed list"),
        (listed("{a}: {b}"), "printed list"),
        (str(EDGES), "printed list"),
        (pd.DataFrame(np.transpose(EDGES)).to_csv(sep=" ", index=False, header=False), "transposed"),
        (pd.DataFrame(np.transpose(EDGES)).to_csv(), "transposed"),
        ("0 1 1 2\n1 0 2 1\n", "transposed"),
        (listed("{a},2020-01-{t},2020-01-{later}", "name,start,end"), "'start' where an edge's end"),
    ],
    ids=range(12),
)
def test_what_is_not_one_edge_a_line_is_refused(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_network(saved(text))


@pytest.mark.parametrize("graph", [nx.davis_southern_women_graph(), nx.grid_2d_graph(4, 4)])
def test_labels_with_spaces_are_read_when_written_as_advised(saved, graph):
    network = read_network(saved("\n".join(nx.generate_edgelist(graph, delimiter="\t"))))
    assert (set(network.labels), network.edges) == (set(map(str, graph)), graph.size())


@pytest.mark.parametrize(
    ("text", "column"),
    [
        ("source,target,time,count\n1,2,1600000000,3\n", "'count'"),
        ("source,target,when,type,n\n1,2,1600000000,x,3\n", "'n'"),
        ("source,target,t,n\n1,2,20,3\n", "'n'"),
        ("1 2 1600000000 3\n", "4"),
        ("1 2 3 20\n", "3"),
    ],
)
def test_times_are_not_weights_and_the_column_used_is_told(saved, caplog, text, column):
    caplog.set_level(logging.INFO, "raysim")
    assert read_network(saved(text), weights=True).weights.tolist() == [3, 3]
    assert f"the weights are column {column}" in caplog.text


@pytest.mark.parametrize("text", ["1 2 1600000000\n", "source,target,km,calls\n1,2,3,4\n"])
def test_weights_in_doubt_are_asked_about(saved, text):
    with pytest.raises(InputError, match="--weight-column"):
        read_network(saved(text), weights=True)
