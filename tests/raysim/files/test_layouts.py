"""Matrices, adjacency lists, line lists and the other shapes in which networks come."""

import json
import logging

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from benchmarks.random_files import outcome
from raysim import InputError, as_network, read_network
from tests.raysim.files.writers import pairs

PATH = {("a", "b"), ("b", "c")}


def arcs(network):
    ends = (network.labels[side].tolist() for side in (network.tails, network.adjacency.neighbours))
    return dict(zip(zip(*ends, strict=True), network.weights.tolist(), strict=True))


def test_random_files_are_read_rightly_or_with_the_option_that_is_named(tmp_path):
    found = [outcome(seed, tmp_path / "network") for seed in range(450)]
    assert {result for _, _, result in found} <= {"read", "asked", "same bytes"}
    assert np.mean([result == "read" for _, nodes, result in found if nodes >= 10]) >= 0.9


@pytest.mark.parametrize(
    "text",
    [
        ",a,b,c\na,0,1,0\nb,1,0,1\nc,0,1,0\n",
        "Who knows whom\n\nname;c;a;b\na;;-;x\nb;x;x;-\nc;-;;x\n",
        '"a" "b" "c"\n"a" NA TRUE FALSE\n"b" TRUE NA TRUE\n"c" FALSE TRUE NA\n',
        ",a,b,c\na\nb,1\nc,0,1\n",
        ",A,B,C\na,0,1,0\nb,1,0,1\nc,0,1,0\n",
        "a,b,c\n0,1,0\n1,0,1\n0,1,0\n",
        "a,0,1,0\nb,1,0,1\nc,0,1,0\n",
        "a b\nb a c\nc b\n",
        "#make.py a\n# GMT\n# \na b\nb c\nc\n",
        "infector,case\n,a\na,b\nb,c\n",
        "id,age,infected_by\na,30,\nb,41,a\nc,7,b\n",
        '"from","to"\nNA,"a"\n"a","b"\n"b","c"\n',
        "a,b,?\nb,c,2\n",
        '{"nodes": [{"name": "a"}, {"name": "b"}, {"name": "c"}], "links": '
        '[{"source": 0, "target": 1}, {"source": 2, "target": 1}]}',
        json.dumps(nx.node_link_data(nx.path_graph("abc"), edges="edges")),
        'Class 4b\n*Vertices 3\n1 a\n2 b\n3 c\n*Edges :1 "likes"\n*Edges\n1: 1 2 1\n1: 2 3 1\n',
        'from,to,text\na,b,"news\n#today"\nb,c,"more\n# and\nmore"\n',
    ],
)
def test_every_layout_gives_the_same_path(saved, text, caplog):
    caplog.set_level(logging.INFO)
    network = read_network(saved(text))
    assert (network.labels.tolist(), pairs(network), network.directed) == (["a", "b", "c"], PATH, False)
    assert "comment" not in caplog.text


@pytest.mark.parametrize("ending", ["csv", "excel", "parquet", None])
def test_a_matrix_keeps_its_weights_and_direction(tmp_path, ending):
    frame = pd.DataFrame([[2.5, 0, None], [0, 1, 4], [0, 7, 0]], index=[*"abc"], columns=[*"bac"])
    if ending:
        getattr(frame, f"to_{ending}")(path := tmp_path / "m.xlsx")
    network = read_network(path, weights=True) if ending else as_network(frame, weights=True)
    assert arcs(network) == {("a", "b"): 2.5, ("b", "a"): 1, ("b", "c"): 4, ("c", "a"): 7}


def test_the_nodes_of_a_matrix_may_be_called_from_and_to(saved):
    assert pairs(read_network(saved(",from,to,by\nfrom,0,0,1\nto,0,0,1\nby,1,1,0\n"))) == {
        ("by", "from"),
        ("by", "to"),
    }


def test_rows_and_columns_of_a_two_mode_matrix_are_different_nodes(saved):
    frame = pd.DataFrame([[1, 0, 1], [0, 0, 1]], index=["ann", "bob"], columns=["x", "y", "z"])
    for network in (read_network(saved(frame.to_csv())), as_network(frame)):
        assert (network.nodes, pairs(network)) == (5, {("ann", "x"), ("ann", "z"), ("bob", "z")})
    assert pairs(read_network(saved("1 0 0 1 1\n0 0 1 0 0\n0 0 0 0 0\n0 0 0 0 0\n"))) == {
        ("L0", "R0"), ("L0", "R3"), ("L0", "R4"), ("L1", "R2"),
    }  # fmt: skip


@pytest.mark.parametrize(
    "frame", [pd.DataFrame({"source": [1, 2], "target": [2, 3]}), pd.DataFrame("x", [*"ab"], [*"ab"])]
)
def test_a_frame_that_is_no_matrix_is_refused(frame):
    with pytest.raises(InputError, match="DataFrame"):
        as_network(frame)


@pytest.mark.parametrize(
    ("text", "layout", "nodes", "edges"),
    [
        ("1 2 3\n2 3\n3 4\n", "adjacency-list", 4, 4),
        ("1 2 3\n2 3\n3 4\n", "edge-list", 4, 3),
        (",a,b,d\na,0,1,1\nb,1,0,1\nc,1,1,0\n", "matrix", 4, 6),
        (",x,y,z\na,3,1,4\nb,1,5,9\n", "two-mode", 5, 6),
        (",A,B,C\na,0,1,1\nb,1,0,1\nd,1,1,0\n", "two-mode", 6, 6),
        ("from,to\n1,3\n2,3\n,4\n", "line-list", 4, 2),
    ],
)
def test_the_layout_that_a_refusal_names_reads_the_file(saved, text, layout, nodes, edges):
    with pytest.raises(InputError, match=f"--layout {layout}"):
        read_network(saved(text))
    network = read_network(saved(text), layout=layout)
    assert (network.nodes, network.edges) == (nodes, edges)


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("from,to\nNA,1\n1,2\nNA,3\n", [1, 2, 3]),
        ("from,to\nNA,DE\nDE,FR\n", ["DE", "FR", "NA"]),
        ('"from","to"\nNA,"NA"\n"NA","DE"\nNA,"FR"\n', ["DE", "FR", "NA"]),
    ],
)
def test_na_is_missing_only_among_numbers_or_quoted_labels(saved, text, labels):
    network = read_network(saved(text))
    assert (network.labels.tolist(), network.edges) == (labels, 1 + text.count("DE,FR"))


@pytest.mark.parametrize(
    "text",
    [
        ",a,b,c,d\na,0,5,2,3\nb,?!,0,4,1\nc,2,4,0,9\nd,3,1,9,0\n",
        "id,x,y,z,note\na,1,0,1,ok\nb,0,1,1,ok\nc,1,1,0,ok\n",
    ],
)
def test_a_matrix_with_a_bad_cell_is_no_edge_list(saved, text):
    with pytest.raises(InputError, match="--layout two-mode"):
        read_network(saved(text))
    with pytest.raises(InputError, match=r"line \d: an entry is"):
        read_network(saved(text), layout="two-mode")


def test_text_that_is_not_unicode_is_read_with_its_encoding(saved):
    assert read_network(saved("from;to\nJosé;Zoë\n".encode("cp1252")), encoding="cp1252").labels[0] == "José"
    xml = '<?xml version="1.0" encoding="Shift_JIS"?><graphml><graph><node id="東"/></graph></graphml>'
    with pytest.raises(InputError, match="--encoding shift_jis"):
        read_network(path := saved(xml.encode("shift_jis")))
    assert read_network(path, encoding="shift_jis").labels.tolist() == ["東"]
    for name in ("klingon", "hex", "rot13"):
        with pytest.raises(InputError, match="--encoding"):
            read_network(saved("1 2\n"), encoding=name)


@pytest.mark.parametrize("other", ["ann lee", "Ann  Lee", "Ann Lee.", "Ａnn Lee"])
def test_labels_that_differ_only_in_spelling_get_a_notice(saved, caplog, other):
    assert read_network(saved(f"from,to\nAnn Lee,bob\n{other},cy\n")).nodes == 4
    assert repr(other) in caplog.text


@pytest.mark.parametrize(
    ("text", "weights"),
    [
        ("coordinate real symmetric\n3 3 2\n2 1 2.5D-03\n3 2 +1.0D+02\n", {(1, 2): 0.0025, (2, 3): 100}),
        ("array real skew-symmetric\n3 3\n1\n0\n2\n", {(1, 2): 1, (2, 3): 2}),
    ],
)
def test_matrix_market_as_fortran_writes_it(saved, text, weights):
    found = arcs(read_network(saved(f"%%MatrixMarket matrix {text}"), weights=True))
    assert found == weights | {pair[::-1]: weight for pair, weight in weights.items()}
    with pytest.raises(InputError, match="line 3: an entry is not"):
        read_network(saved("%%MatrixMarket matrix coordinate real general\n2 2 1\n2 1 2,5\n"))


def test_graphml_has_no_node_for_a_group_and_no_weight_from_the_graph(saved):
    node = '<node id="{}"><data key="d"><ShapeNode><NodeLabel>{}</NodeLabel></ShapeNode></data></node>'
    text = (
        '<graphml><key id="d" for="node" yfiles.type="nodegraphics"/>'
        '<key id="w" for="all" attr.name="weight"><default>3</default></key><graph>'
        f'<node id="n0" yfiles.foldertype="group"><graph>{node.format("n0::n0", "a")}</graph></node>'
        f'{node.format("n1", "b")}<edge source="n0::n0" target="n1"/>'
        '<data key="w">99</data></graph></graphml>'
    )
    network = read_network(saved(text), weights=True)
    assert (network.nodes, arcs(network)) == (2, {("a", "b"): 3, ("b", "a"): 3})
