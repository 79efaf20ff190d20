import io
from pathlib import Path

import igraph
import pandas as pd
import pytest

from estimators import locate
from estimators.source.methods import METHODS
from raysim.cli.main import main

LABELS = ["AA", "BB", "CC", "NA", "=E", "FF", "GG", "HH", "II", "JJ", "KK", "LL"]
COMMAND = ["locate", "edges.csv", "arrivals.csv"]


@pytest.fixture(autouse=True)
def outbreak(tmp_path, monkeypatch):
    """A path along which a rumour from NA moves a node every two days."""
    monkeypatch.chdir(tmp_path)
    pd.DataFrame({"source": LABELS[:-1], "target": LABELS[1:]}).to_csv("edges.csv", index=False)
    Path("arrivals.csv").write_text("node,time\nAA,2020-03-01\nFF,2020-02-28\nII,2020-03-05\nLL,\n")


def test_the_best_nodes_are_listed_with_the_step_that_was_used(capsys):
    main([*COMMAND, "--top", "2", "--step", "48h", "--method", "pearson"])
    setting, _, header, best, _ = capsys.readouterr().out.splitlines()
    assert setting.endswith("3 of 4 observers were reached; one step is 2 days.")
    assert header.split() == ["rank", "score", "node"]
    assert best.split()[::2] == ["1", "NA"]


@pytest.mark.parametrize("method", ["lptv", "gmla", "pearson", "earliest", "effective-distance", "arrival"])
def test_csv_has_every_nodes_score_at_full_precision(capsys, method):
    main(
        [
            *COMMAND,
            "--method",
            method,
            "--beta",
            "0.7",
            "--step",
            "2d",
            "--nearest-observers",
            "3",
            "--format",
            "csv",
        ]
    )
    found = pd.read_csv(
        io.StringIO(capsys.readouterr().out), keep_default_na=False, converters={"score": float}
    )
    path = igraph.Graph.Ring(len(LABELS), circular=False)
    path.vs["name"] = LABELS
    steps = {"AA": 1, "FF": 0, "II": 3, "LL": None}
    expected = locate(path, steps, method=method, beta=0.7, nearest_observers=3).table()
    assert found.to_dict("list") == expected.replace("=E", "'=E").to_dict("list")


def test_the_picture_names_the_candidates():
    main([*COMMAND, "--plot", "out/map.svg"])
    assert "A: NA (rank 1)" in Path("out/map.svg").read_text(encoding="utf-8")


def test_the_help_names_every_method(capsys):
    main(["locate", "--help"])
    assert set(METHODS) <= set(capsys.readouterr().out.replace(",", " ").replace(".", " ").split())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--method", "lptv"], "needs --beta"),
        (["--method", "persons"], "did you mean 'pearson'"),
        (["--beta", "1.5"], "--beta is 1.5"),
        (["--step", "soon"], "--step is 'soon'"),
        (["--top", "0"], "--top"),
        (["--plot", "map.doc"], "--plot is 'map.doc'"),
        (["--arrival-columns", "node,day"], "no column 'day'"),
    ],
)
def test_a_mistake_gets_one_line_and_no_result(capsys, options, message):
    with pytest.raises(SystemExit, match="2"):
        main([*COMMAND, *options])
    out, err = capsys.readouterr()
    assert not out
    assert message in err
    assert err.count("\n") == 1


def test_by_default_it_gives_probabilities_a_set_and_the_date_of_the_start(capsys):
    main([*COMMAND, "--top", "1", "--level", "0.5", "--beta", "0.95", "--step", "2d", "--simulations", "100"])
    _, _, header, best, _, members, start, *_ = capsys.readouterr().out.splitlines()
    assert (header.split(), best.split()[::3]) == (["rank", "score", "probability", "node"], ["1", "NA"])
    assert members == "The smallest 50% set for the source is the top node."
    assert start.startswith("The outbreak began at about 2020-02-24 (50% interval: ")


@pytest.mark.parametrize(
    "options", [["--beta=weights"], ["--weighted", "--beta=0.9"], ["--weight-column=weight", "--beta=0.9"]]
)
def test_weights_are_used_when_asked_for(capsys, options):
    edges = {"source": LABELS[:-1], "target": LABELS[1:], "weight": [0.3] * 4 + [0.9] * 7}
    pd.DataFrame(edges).to_csv("edges.csv", index=False)
    Path("arrivals.csv").write_text("node,time\nAA,9\nKK,9\n")

    def best(*more):
        main([*COMMAND, *more, "--format", "csv", "--simulations", "0"])
        return LABELS.index(capsys.readouterr().out.splitlines()[1].split(",")[0].lstrip("'"))

    assert best(*options) < best() == 5


def test_a_snapshot_gets_probabilities_rates_checks_and_a_history(capsys):
    pd.DataFrame({"node": LABELS, "state": list("SIRRIISSSSSS")}).to_csv("seen.csv", index=False)
    pd.DataFrame({"node": LABELS, "x": range(12), "y": 0, "prior": [1, 2] * 6}).to_csv(
        "nodes.csv", index=False
    )
    command = ["locate", "edges.csv", "seen.csv", "--age", "3", "--recovery", "0.3", "--prior", "nodes.csv"]
    main([*command, "--plot", "map.svg", "--coordinates", "nodes.csv"])
    out = capsys.readouterr().out
    assert out.startswith("posterior on 12 nodes; 5 of 12 nodes seen were reached.")
    assert "The data suggest rate = " in out
    assert "recovery" not in out
    assert "Checks passed: " in out
    assert "hops from" in Path("map.svg").read_text(encoding="utf-8")

    main([*command, "--format", "csv", "--candidates", "CC,NA"])
    table = pd.read_csv(io.StringIO(capsys.readouterr().out), keep_default_na=False).set_index("node")
    assert table.columns[-4:].tolist() == ["reached", "time", "recovered", "recovery_time"]
    assert set(table.index[table["probability"] > 0]) == {"CC", "NA"}
    assert table.loc[["BB", "LL"], "reached"].tolist() == pytest.approx([1, 0], abs=0.05)


def test_contacts_take_the_place_of_a_network(capsys):
    Path("met.csv").write_text("t,i,j\n0,a,b\n10,b,c\n20,c,d\n30,d,e\n")
    Path("seen.csv").write_text("node,state\na,no\nb,yes\nc,yes\nd,yes\ne,no\n")
    main(["locate", "met.csv", "seen.csv", "--duration", "10", "--rate", "0.2", "--time", "40", "--top", "2"])
    assert {line.split()[-1] for line in capsys.readouterr().out.splitlines()[3:5]} == {"b", "c"}


def test_a_failed_check_is_shown_once_in_the_output(capsys, caplog):
    pd.DataFrame({"node": LABELS, "state": list("IIISSSSSSIII")}).to_csv("seen.csv", index=False)
    main(["locate", "edges.csv", "seen.csv", "--age", "1", "--rate", "1"])
    warnings = [line for line in capsys.readouterr().out.splitlines() if line.startswith("Warning: ")]
    assert warnings
    assert not any(line.removeprefix("Warning: ") in caplog.text for line in warnings)
