import numpy as np
import openpyxl
import pandas as pd
import pytest

from estimators import InputError
from raysim import read_network
from tests.raysim.files.writers import pairs

PATH = {(1, 2), (2, 3), (3, 4)}
PEOPLE = "ann,bob\nbob,cleo\ncleo,ann\ncleo,dmitri\n"


@pytest.mark.parametrize(
    "text",
    [
        "1 2\n2 3\n3 4",
        "\n  1   2 \r\n\r\n2\t3\r3 4\n   \n",
        "1\t2\n2 3\n3\t4\n",
        "\ufeff1,2\n2, 3\n,\n3,4,\n",
        "1;2;0,5\n2;3;1,5\n3;4;2\n",
        "1 2 0,5\n2 3 1,5\n3 4 2,5\n",
        "1 2\t0.5\n2 3\t1\n3 4\t2\n",
        "1|2\n2|3\n3|4\n",
        '"1","2"\n"2","3"\n"3","4"\n',
        "1.0,2.0\n2,3.0\n3.0,4\n",
        "1.000000000000000000e+00 2.000000000000000000e+00\n2e+00 3\n3 4\n",
        "1 2 {}\n2 3 {'weight': 2, 'kind': 'a, b'}\n3 4 {'x': 1, 'y': 2}\n",
        "1 2 0.5\n2 3\n3 4\n",
        "1 2 # first, of three\n2 3 # a, b\n#9 10\n# note\n3 4\n",
        '# a "title, with; all\n# FromNodeId\tToNodeId\n1\t2\n2\t3\n3\t4\n',
        "#FromNodeId ToNodeId\n1 2\n2 3\n3 4\n",
        "% sym unweighted\n% 3 4 4\n1 2\n2 3\n3 4\n",
        "4 4 3\n1 2\n2 3\n3 4\n",
        "a b\n1 2\n2 3\n3 4\n",
        "numeric_id_1,numeric_id_2\n1,2\n2,3\n3,4\n",
        "Id, TARGET ,Source,Type\n7,2,1,Undirected\n8,3,2,Undirected\n9,4,3,Undirected\n",
        "time,source_id,target_id\n7,2,1\n8,3,2\n9,4,3\n",
        '"","who","whom"\n"1",1,2\n"2",2,3\n"3",3,4\n',
        ",0,1\n0,1,2\n1,2,3\n2,3,4\n",
        "t i j\n20 1 2\n40 2 3\n60 3 4\n",
        "# t i j\n20 1 2\n40 2 3\n60 3 4\n",
        "#t,source,target\n20,1,2\n40,2,3\n60,3,4\n",
        "Our survey,\n,\nwho,whom\n1,2\n2,3\n3,4\n",
        "Our survey of 2020\nsource target\n1 2\n2 3\n3 4\n",
        "Links from Ann to Bob\nsource target\n1 2\n2 3\n3 4\n",
        "Our survey,\n,\n1,2\n2,3\n3,4\n",
        "１ 2\n2 3\n3 4\n",
        "# from 2001 to 2003\n1 2 1 7\n2 3 1 8\n3 4 1 9\n",
        "sep=;\nsource;target\n1;2\n2;3\n3;4\n",
        "source,target\n1,2\n2,3\nsource,target\n3,4\n",
    ],
)
def test_a_path_is_read_however_it_was_saved(saved, text):
    network = read_network(saved(text))
    assert network.labels.tolist() == [1, 2, 3, 4]
    assert pairs(network) == PATH


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("10 1000000\n-4 10\n", [-4, 10, 1000000]),
        ("1234567890123456789 1234567890123456788\n", [1234567890123456788, 1234567890123456789]),
        ("9999999999999999999 5\n", ["5", "9999999999999999999"]),
        ("007 7\n7 10\n", ["007", "7", "10"]),
        ("0x1F 31\n", ["0x1F", "31"]),
        ("NA,DE\nFR,IT\nIT,ES\nES,FR\n", ["DE", "ES", "FR", "IT", "NA"]),
        ("n1 n2\nn3 n4\nn4 n5\nn5 n3\n", ["n1", "n2", "n3", "n4", "n5"]),
        ("a source\nsource target\ntarget b\n", ["a", "b", "source", "target"]),
        ("#tag ann\n#note here\nann bob\n", ["#tag", "ann", "bob"]),
        ("dora dora\nann bo\nbo cy\ncy ann\n", ["ann", "bo", "cy", "dora"]),
        ("u v\nv w\n", ["u", "v", "w"]),
        ("hub 1\nhub 2\n", ["1", "2", "hub"]),
        ("1.0 1.1\n1.1 1.10\n", ["1.0", "1.1", "1.10"]),
        ("a 12\n12.0 b\n", ["12", "a", "b"]),
        ("Zoe\u0308,a\nZo\u00eb,b\na,b\n", ["Zo\u00eb", "a", "b"]),
        ("New York,Boston\nBoston,San Jose\n", ["Boston", "New York", "San Jose"]),
        ("Paris, TX\tRome\nRome\tAthens, GA\n", ["Athens, GA", "Paris, TX", "Rome"]),
        ('"New York" Boston\nBoston "Paris, TX"\n', ["Boston", "New York", "Paris, TX"]),
        ("#a #b\n#b c\n# note\nc #d\n", ["#a", "#b", "#d", "c"]),
        ("source,target\n#a,b\n#c,b\n", ["#a", "#c", "b"]),
        ("% bip unweighted\n1 1\n1 2\n", ["L1", "R1", "R2"]),
    ],
)
def test_labels_are_the_files_own(saved, text, labels):
    assert read_network(saved(text)).labels.tolist() == labels


@pytest.mark.parametrize(
    "header", ["Source,Target", "from,to", "person,friend", "name1,name2", "gene_a,gene_b"]
)
def test_a_header_over_text_labels_is_no_edge(saved, header):
    assert read_network(saved(f"{header}\n{PEOPLE}")).nodes == 4


def test_a_first_row_that_could_be_header_or_edge_is_asked_about(saved):
    path = saved(f"mentor,pupil\n{PEOPLE}")
    with pytest.raises(InputError, match=r"line 1: 'mentor' and 'pupil'.*--header or --no-header"):
        read_network(path)
    assert [read_network(path, header=header).nodes for header in (True, False)] == [4, 6]


def test_a_line_of_counts_is_no_edge(saved):
    edges = "".join(f"{tail} {head}\n" for tail in range(4) for head in range(tail))
    assert read_network(saved("4 6\n" + edges)).nodes == 4
    assert read_network(saved("4 7\n" + edges)).nodes == 6


def test_what_is_dropped_is_counted_and_told(saved, caplog):
    network = read_network(saved("# Directed graph\n1 2\n2 1\n1 2\n3 3\n", "mail.txt"), directed=False)
    assert (network.name, network.nodes, network.edges, network.dropped) == ("mail", 3, 1, (1, 2, 3))
    assert "dropped 1 loop, 2 repeated edges, the direction of 3 edges" in caplog.text


FORWARD, BACKWARD = {(1, 2), (3, 2)}, {(2, 1), (2, 3)}


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("1 2\n3 2\n", {}, FORWARD | BACKWARD),
        ("1 2\n3 2\n", {"directed": True}, FORWARD),
        ("1 2\n3 2\n", {"reverse": True}, BACKWARD),
        ("# Directed graph (each pair is saved once)\n1 2\n3 2\n", {}, FORWARD),
        ("# Directed graph\n1 2\n3 2\n", {"directed": False}, FORWARD | BACKWARD),
        ("# Undirected graph\n1 2\n3 2\n", {"directed": True}, FORWARD | BACKWARD),
        ("# directed: False\n1 2\n3 2\n", {}, FORWARD | BACKWARD),
        ("% asym unweighted\n1 2\n3 2\n", {}, FORWARD),
        ("% sym unweighted\n1 2\n3 2\n", {}, FORWARD | BACKWARD),
        ("Source,Target,Type\n1,2,Directed\n2,3,Undirected\n", {}, FORWARD | {(2, 3)}),
        ("Source,Target,Type\n1,2,friend\n3,2,kin\n", {"directed": True}, FORWARD),
        ("%%MatrixMarket matrix coordinate pattern general\n3 3 2\n1 2\n3 2\n", {}, FORWARD),
        ("%%MatrixMarket matrix coordinate pattern general\n3 3 2\n1 2\n2 3\n", {}, FORWARD | BACKWARD),
        (
            "%%MatrixMarket matrix coordinate pattern symmetric\n3 3 2\n2 1\n3 2\n",
            {"directed": True},
            FORWARD | BACKWARD,
        ),
        ("*Vertices 3\n*Arcs\n1 2\n3 2\n", {}, FORWARD),
    ],
)
def test_a_file_keeps_the_direction_that_it_declares_or_is_given(saved, text, options, expected):
    network = read_network(saved(text), **options)
    arcs = zip(network.labels[network.tails], network.labels[network.adjacency.neighbours], strict=True)
    assert (set(arcs), network.directed) == (expected, len(expected) < 4)


def test_a_list_whose_edges_all_run_both_ways_is_undirected(saved):
    both_ways = read_network(saved("# Directed graph\n1 2\n2 1\n2 3\n3 2\n"))
    assert (both_ways.directed, both_ways.fingerprint) == (
        False,
        read_network(saved("1 2\n2 3\n")).fingerprint,
    )


def contacts(first):
    rng = np.random.default_rng(0)
    return pd.DataFrame([(time, *rng.choice(30, 2, replace=False)) for time in first])


@pytest.mark.parametrize(
    "first",
    [
        np.arange(300) // 10,
        np.arange(50),
        pd.date_range("2020-01-01", periods=40).astype(str),
    ],
    ids=["steps", "row numbers", "dates"],
)
def test_a_contact_list_is_refused_with_the_columns_to_pick(saved, first):
    table = contacts(first)
    path = saved(table.to_csv(sep="\t", header=False, index=False))
    with pytest.raises(InputError, match="--columns 2,3"):
        read_network(path)
    expected = {tuple(sorted(pair)) for pair in table[[1, 2]].to_numpy().tolist()}
    assert pairs(read_network(path, columns=(2, 3))) == pairs(read_network(path, columns="2, 3")) == expected


@pytest.mark.parametrize("first", [np.arange(300) // 3 * 20, np.arange(300) / 8])
def test_a_contact_list_whose_times_are_plainly_no_nodes_is_read_without_them(saved, first):
    table = contacts(first)
    network = read_network(saved(table.to_csv(sep="\t", header=False, index=False)))
    assert pairs(network) == {tuple(sorted(pair)) for pair in table[[1, 2]].to_numpy().tolist()}


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("nodes", [10, 20, 200])
def test_whole_weights_or_times_after_the_ends_are_not_taken_for_nodes(saved, nodes, seed):
    rng = np.random.default_rng(seed)
    edges = sorted({tuple(sorted(rng.choice(nodes, 2, replace=False))) for _ in range(3 * nodes)})
    text = "".join(f"{tail} {head} {rng.integers(1, 6)} {rng.integers(nodes)}\n" for tail, head in edges)
    assert pairs(read_network(saved(text))) == set(edges)


@pytest.mark.parametrize(
    ("text", "weights"),
    [
        ("1 2 0.5\n2 1 0.25\n", True),
        ("1;2;0,5\n", True),
        ("1 2 9 0.5\n", 4),
        ("source,target,type,Weight\n1,2,x,0.5\n", True),
        ("source,target,weight,routes\n1,2,9,0.5\n", "routes"),
        ("1 2 {'weight': 0.5}\n", True),
        ("1 2 {'weight': 9, 'km': np.float64(0.5)}\n", "km"),
    ],
)
def test_weights_are_kept_for_those_who_ask(saved, text, weights):
    assert read_network(saved(text), weights=weights).weights.tolist() == [0.5, 0.5]
    assert read_network(saved(text)).weights is None


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("# nothing\n", {}, "has no edges"),
        ("source,target\n", {}, "has no edges"),
        ("1 2\n\n3\n", {}, "line 3: column 2 is empty"),
        ("1\t2\t5\n1\t\t5\n2\t3\t5\n", {}, "line 2: column 2 is empty"),
        ("source,target\n1,2\n,3\n", {}, "line 3: source is empty"),
        ("source,target\na,b\nParis, TX,b\n", {}, "line 3: 3 cells under a header of 2"),
        ("node1,node2\n", {}, "has no edges"),
        ("node1,node2\n-,-\n1,2\n", {}, "line 2: .*looks like a unit"),
        ("node,time\na,1\nb,2\n", {}, "has the column 'time' where an edge's end should be"),
        ("Rome Oslo 1\nNew York Rome 2\nOslo Bern 3\n", {}, "--layout edge-list"),
        ("1:2\n2:3\n", {}, "line 1: .* give two nodes a line"),
        ("Rome Oslo\nNew York Rome\nRome Bern\n", {}, "line 2: 3 words"),
        ("0 1 2 3 4\n1 2\n2 3\n", {}, "--layout adjacency-list"),
        ("a pp b\nb pp c\nc pd a\n", {}, "--columns 1,3"),
        ('{"nodes": 3}', {}, "is JSON without"),
        ("graph g {\n a -- b\n}\n", {}, "Graphviz"),
        ("1 2\n", {"columns": (0, 1)}, "no column 0; its columns are 1 to 2"),
        ("1 2\n", {"columns": "2,2"}, "column 2 twice"),
        ("1 2\n", {"columns": "2"}, "give two names or numbers"),
        ("1 2\n", {"columns": "i,j"}, "no header to find 'i'"),
        ("1 2\n", {"labels": "name"}, "no use for --labels"),
        ("1 2\n", {"weights": True}, "no column of weights"),
        ("1 2 7\n", {"weights": "km"}, "no header to find 'km'"),
        ("1 2 0.5\n2 3\n", {"weights": True}, "line 2: column 3 is empty"),
        ("1 2 0.5\n2 3 far\n", {"weights": True}, "line 2: column 3 is 'far'"),
    ],
)
def test_a_file_that_cannot_be_read_rightly_is_refused_with_the_cause(saved, text, options, message):
    with pytest.raises(InputError, match=message):
        read_network(saved(text), **options)


def test_parquet_keeps_long_integers_and_names_a_missing_end(tmp_path):
    path = tmp_path / "edges.parquet"
    pd.DataFrame({"w": [0.5], "dst": [2**63 - 1], "src": [2**63 - 2]}).to_parquet(path)
    assert pairs(read_network(path)) == {(2**63 - 2, 2**63 - 1)}
    pd.DataFrame({"a": [1.0, 123456789012.0], "b": [2.0, 1.0]}, index=[5, 9]).to_parquet(path)
    assert pairs(read_network(path)) == {(1, 2), (1, 123456789012)}
    pd.DataFrame({"a": [1, 2], "b": [7, None]}).to_parquet(path)
    with pytest.raises(InputError, match="row 2: b is empty"):
        read_network(path)


def test_the_sheet_with_source_and_target_is_the_network(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Id", "Label"])
    edges = book.create_sheet("edges")
    for row in (["Source", "Target"], *PATH):
        edges.append(row)
    book.save(tmp_path / "net.xlsx")
    assert pairs(read_network(tmp_path / "net.xlsx")) == PATH
