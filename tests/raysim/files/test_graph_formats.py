import igraph
import pytest

from estimators import InputError
from raysim import read_network
from tests.raysim.files.writers import pairs

BANNER = "%%MatrixMarket matrix"
GRAPHML = '<graphml>{}<graph edgedefault="directed">{}</graph></graphml>'
GEXF = '<?xml version="1.0"?>\n<gexf><graph>{}<nodes>{}</nodes>\n<edges>{}</edges></graph></gexf>'
NODES = '<node id="1"/><node id="2"/><node id="3"/><node id="4"/>'

# Each is the path 1 - 2 - 3, with the weights 0.5 and 1, beside the lone node 4; and how many edges are arcs.
WEIGHTED = {
    "mtx": (f"{BANNER} coordinate real symmetric\n% note\n4 4 3\n2 1 0.5\n3 2 1\n4 1 0\n\n", 0),
    "mtx of Network Repository": (
        "%MatrixMarket matrix coordinate pattern general \n4 4 2\n2 1 .5\n3 2 1",
        0,
    ),
    "mtx without banner": ("4 4 2\n2 1 .5\n3 2 1\n", 0),
    "mtx array": (f"{BANNER} array real symmetric\n4 4\n" + "0 .5 0 0 0 1 0 0 0 0".replace(" ", "\n"), 0),
    "gml": (
        'Creator "graph [ me"\ngraph\n[ directed 1 # id 9\n node [ id 1 graphics [ x 2 ] ] node [ id 2 ]\n'
        "node [ id 3 ] node [ id 4 ]\n"
        "edge [ source 1 target 2 value 0.5 ] edge [ source 3 target 2 value 1 ] ]",
        2,
    ),
    "pajek": ("% note\n*Network x\n*Vertices 4\n\n*Arcs\n1 2 0.5\n\n *Edges\n\n2 3\n", 1),
    "pajek project": (
        "*vertices 4\n1 1 0 0\n*Arcs\n*Edges\n1 2 .5\n2 3 1\n*Partition p\n*Vertices 4\n1\n",
        0,
    ),
    "pajek matrix": ("*Vertices 4\n*Matrix\n0 .5 0 0\n0 0 0 0\n0 1 0 0\n0 0 0 0\n", 2),
    "pajek with colours": ('*Vertices 4\n2 "2" box\n*Edges :1 "kin"\n1 2 0.5 c Red\n2 3 c Blue\n', 0),
    "gml without spaces": (
        'graph[node[id 1]node[id"2"]node[id 3 data[id 9]]node[id 4]'
        'edge[source 1 target 2 weight .5 label "]#"]edge[target 3 source 2 weight 1]]',
        0,
    ),
    "nested graphml": (
        GRAPHML.format(
            '<key id="d" for="edge" attr.name="weight"><default>1</default></key>',
            '<node id="1"/><node id="4"><graph><node id="2"/><node id="3"/><edge source="2" target="3"/>'
            '</graph></node><edge source="1" target="2" directed="false"><data key="d">0.5</data></edge>',
        ),
        1,
    ),
    "gexf": (
        GEXF.format(
            "",
            NODES,
            '<edge source="1" target="2" weight=".5" type="directed"/><edge source="2" target="3"/>',
        ),
        1,
    ),
}


@pytest.mark.parametrize("kind", WEIGHTED)
@pytest.mark.parametrize(("start", "line_end"), [("", "\n"), ("\ufeff", "\r\n"), ("\n", "\r")])
def test_each_format_keeps_lone_nodes_and_weights_and_counts_arcs(saved, kind, start, line_end):
    text, arcs = WEIGHTED[kind]
    path = saved(start + text.replace("\n", line_end), "any.mtx")
    assert read_network(path, weights=True).directed == bool(arcs)
    network = read_network(path, weights=True, directed=False)
    assert network.labels.tolist() == [1, 2, 3, 4]
    assert pairs(network) == {(1, 2), (2, 3)}
    assert network.weights[network.edge_list()[2]].tolist() == [0.5, 1]
    assert network.dropped == (0, 0, arcs)


@pytest.mark.parametrize("kind", ["gml", "graphml", "pajek"])
def test_igraphs_own_files_give_back_its_names(tmp_path, kind):
    graph = igraph.Graph([(0, 1), (1, 2)], vertex_attrs={"name": ["b & c", 'the "a"', "007"]})
    graph.write(str(tmp_path / "graph"), kind)
    assert pairs(read_network(tmp_path / "graph")) == {("b & c", 'the "a"'), ("007", 'the "a"')}


@pytest.mark.parametrize(
    "text", ["*Vertices 4\n*Edgeslist\n1 3 -4\n3\n2 4\n", "*Vertices 4 2\n*Matrix\n1 1\n0 1\n"]
)
def test_pajek_lists_and_two_mode_matrices_are_read_as_igraph_reads_them(saved, text):
    path = saved(text)
    edges = igraph.Graph.Read_Pajek(str(path)).get_edgelist()
    assert pairs(read_network(path)) == {(a + 1, b + 1) for a, b in edges} == {(1, 3), (1, 4), (2, 4)}


def test_gml_ids_may_be_long_or_text(saved):
    text = "graph [ node [ id {0} ] node [ id {1} ] edge [ source {0} target {1} ] ]"
    assert pairs(read_network(saved(text.format(2**62, 2**62 + 1)))) == {(2**62, 2**62 + 1)}
    assert pairs(read_network(saved(text.format('"a b"', "007")))) == {("007", "a b")}


def test_nodes_that_share_a_label_stay_apart_and_any_attribute_can_label_them(saved):
    node = '<node id="{}" label="Airport"><attvalues><attvalue for="0" value="{}"/></attvalues></node>'
    declared = '<attributes class="node"><attribute id="0" title="code"/></attributes>'
    path = saved(GEXF.format(declared, node.format(5, "LIT") + node.format(6, "CAK"), ""))
    assert read_network(path).labels.tolist() == [5, 6]
    assert read_network(path, labels="code").labels.tolist() == ["CAK", "LIT"]
    with pytest.raises(InputError, match="two nodes have the label 'Airport'"):
        read_network(path, labels="label")
    with pytest.raises(InputError, match="no node attribute 'iata'; give --labels one of id, label, code"):
        read_network(path, labels="iata")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{BANNER} coordinate pattern general\n{10**12} {10**12} 1\n1 2\n", "1,000,000,000,000 nodes"),
        (f"{BANNER} coordinate pattern general\n5 5 {10**12}\n1 2\n", "1,000,000,000,000 edges"),
        (f"{BANNER} coordinate pattern general\n5 5 {10**9}\n1 2\n", "fewer entries than line 2"),
        (f"{BANNER} array real general\n{10**6} {10**6}\n1\n", "fewer entries than line 2"),
        (f"{BANNER} coordinate pattern general\n5 5 1\n1 2\n2 3\n", "not valid Matrix Market"),
        (f"{BANNER} coordinate pattern general\n%\n5 5 2\n1 2\n2 6\n", "Line 5"),
        (f"{BANNER} coordinate pattern general\n5 4 1\n1 2\n", "square"),
        (f"{BANNER} coordinate pattern general\n", "line 2: give the numbers of rows"),
        (f"*Vertices {10**12}\n*Edges\n1 2\n", "1,000,000,000,000 nodes"),
        ("*Vertices 2\n*Edges\n1 3\n", "line 3: a vertex is '3'; give a number from 1 to 2"),
        ("*Vertices 2\n*Edges\n1 2\n*Network b\n*Vertices 2\n", "several networks"),
        (
            "graph [ node [ id 1 ]\nedge [ source 1 target 2 ] ]",
            "Unknown target node id.*line 2",
        ),
        ("graph [ node [ id 1 ]", "not valid GML"),
        ("graph [ node [ id 1 ] ] graph [ node [ id 2 ] ]", "several graphs"),
        ("*Vertices 3\n*Edges\n1 2\n\nmore\n2 3\n", "line 5: a vertex is 'more'"),
        ("*Vertices 2\n-\n*Edges\n1 2\n", "line 2: a vertex is '-'"),
        ("*Vertices 2\n*Edgs\n1 2\n", "line 2: an unknown section"),
        ("graph [ ]", "0 nodes"),
        ('Creator "me" today\ngraph\n[ node [ id 1 ] ]', "not valid GML"),
        ("graph [\nnode [ id 1 label New York ]\n]", "not valid GML.*line 2"),
        ('graph [ node [ id 1 label "a ] ]', "not valid GML"),
        ("graph [ node [ id 1 ] ]\n]", "not valid GML.*line 2"),
        ("*Vertices 2\n*Matrix\n0 1\n1\n", "3 entries; give 2 × 2"),
        ("*Vertices 2\n*Edges\n1\n", "line 3: a vertex is empty"),
        ("*Network x\n*Edges\n1 2\n", "no line such as"),
        (GRAPHML.format("<graph/>", NODES), "a second graph"),
        (GEXF.format("", NODES, '<edge source="1" target="9"/>'), "edge 1: target is '9'"),
        (GEXF.format("", NODES + NODES, ""), "two nodes have the id 1"),
        (GEXF.format("", NODES, "")[:-9], "not valid XML"),
        (GRAPHML.format("", NODES + "<hyperedge/>"), "hyperedge"),
        ("<!DOCTYPE html><html></html>", "is <html>; give GraphML or GEXF"),
    ],
)
def test_a_broken_or_oversized_file_is_refused_with_the_cause(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_network(saved(text))
