import io

import pandas as pd
import pytest
from scipy import stats

from raysim import (
    Epidemic,
    Rumour,
    Threshold,
    draw_curves,
    draw_outbreak,
    read_contacts,
    read_network,
    simulate,
)
from raysim.cli.main import main


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "edges.csv").write_text("from,to,weight\n1,2,3\n2,3,0.5\n4,3,1\n2,5,2\n")
    (tmp_path / "office.dat").write_text("20 1 2\n20 2 3\n40 2 3\n100 3 1\n120 4 3\n")


@pytest.mark.parametrize(
    ("options", "process", "reading"),
    [
        (["--beta", "0.6", "--gamma", "0.2"], Rumour(0.6, gamma=0.2), {}),
        (["--rate", "2", "--weighted", "--directed"], Epidemic(2), {"weights": True, "directed": True}),
        (
            ["--delay", "gamma(2, scale=0.5)", "--latent", "1", "--reverse"],
            Epidemic(delay=stats.gamma(2, scale=0.5), latent=1),
            {"reverse": True},
        ),
        (["--process", "Threshold", "--threshold", "0.4"], Threshold(0.4), {}),
    ],
)
def test_the_table_is_that_of_the_same_call_in_python(capsys, options, process, reading):
    main(
        [
            "simulate",
            "edges.csv",
            "--source",
            "1",
            "--source",
            "3",
            "--until",
            "4",
            "--seed",
            "5",
            "--format",
            "csv",
            *options,
        ]
    )
    expected = simulate(read_network("edges.csv", **reading), process, source=[1, 3], until=4, seed=5).table()
    pd.testing.assert_frame_equal(
        pd.read_csv(io.StringIO(capsys.readouterr().out)).astype(float), expected.astype(float)
    )


def test_contacts_give_a_summary_curves_and_pictures(capsys, tmp_path):
    outputs = ["--curves", "out/c.csv", "--curves", "c.png", "--plot", "p.svg"]
    main(
        [
            "simulate",
            "office.dat",
            "--duration",
            "20",
            "--rate",
            "5",
            "--source",
            "1",
            "--start",
            "20",
            "--seed",
            "1",
            *outputs,
        ]
    )
    assert "began at node 1 at time 20, and had reached 4 of 4 nodes" in capsys.readouterr().out
    expected = simulate(read_contacts("office.dat", duration=20), Epidemic(5), source=1, start=20, seed=1)
    pd.testing.assert_frame_equal(pd.read_csv("out/c.csv"), expected.curves())
    assert (tmp_path / "c.png").read_bytes().startswith(b"\x89PNG")
    assert b"<svg" in (tmp_path / "p.svg").read_bytes()


def test_the_seed_that_is_shown_repeats_the_outbreak(capsys):
    main(["simulate", "edges.csv", "--rate", "1"])
    first = capsys.readouterr().out
    main(["simulate", "edges.csv", "--rate", "1", "--seed", first.partition("seed ")[2].partition(".")[0]])
    assert capsys.readouterr().out == first


def test_pictures_show_every_source_arrow_and_state_in_use():
    outbreak = simulate(
        read_network("edges.csv", directed=True), Epidemic(delay=1, infectious=2), source=[1, 4]
    )
    figure = draw_outbreak(outbreak)
    assert "true sources: 1, 4" in [text.get_text() for text in figure.legends[0].get_texts()]
    assert [len(drawn.get_paths()) for drawn in figure.axes[0].collections[:4]] == [4, 4, 3, 3]
    lines = {line.get_label(): line.get_ydata().tolist() for line in draw_curves(outbreak).axes[0].lines}
    assert lines == {
        "susceptible": [3, 1, 0, 0, 0, 0],
        "infectious": [2, 4, 3, 1, 0, 0],
        "recovered": [0, 0, 2, 4, 5, 5],
    }


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "no process is given"),
        (["--rate", "-1"], "rate is -1"),
        (["--rate", "fast"], "rate is 'fast'"),
        (["--rate", "1", "--source", "9"], "--source is '9', which is not in the network"),
        (["--delay", "norm(3, 1)"], "negative times"),
        (["--delay", "gamma()"], "give numbers for gamma(a, loc=0, scale=1)"),
        (["--delay", "gamma('a')"], "valid parameters"),
        (["--delay", "gamma(print(1))"], "give numbers for gamma"),
        (["--delay", "open('x')"], "name a distribution"),
        (["--rate", "1", "--until", "soon"], "until is 'soon'"),
        (["--rate", "1", "--curves", "edges.csv"], "the network's own file"),
        (["--rate", "1", "--curves", "c.txt"], "ends in .csv"),
    ],
)
def test_a_mistake_gets_one_line(capsys, options, message):
    with pytest.raises(SystemExit, match="2"):
        main(["simulate", "edges.csv", *options])
    printed = capsys.readouterr()
    assert message in printed.err
    assert (printed.out, printed.err.count("\n")) == ("", 1)
