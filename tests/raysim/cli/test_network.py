import json

import pytest

from raysim.cli.main import main


@pytest.fixture
def edges(tmp_path):
    path = tmp_path / "edges.txt"
    path.write_text("a b\nb a\nb c\nd e\n\x1b[2J \x1b[2J\n")
    return str(path)


def test_json_has_the_counts_and_what_was_dropped(edges, capsys):
    main(["network", edges, "--format", "json"])
    assert json.loads(capsys.readouterr().out) == {
        "nodes": 6,
        "edges": 3,
        "directed": False,
        "lcc_nodes": 3,
        "lcc_edges": 2,
        "components": 3,
        "isolated_nodes": 1,
        "dropped": {"loops": 1, "repeated_edges": 1, "directed_edges": 0},
    }


def test_text_shows_labels_without_their_control_characters(edges, capsys):
    main(["network", edges])
    shown = capsys.readouterr().out
    assert r"\x1b[2J, a, b, c, d, ..." in shown
    assert "1 loop, 1 repeated edge" in shown


def test_a_contact_list_stops_with_the_option_that_reads_it(tmp_path, capsys):
    path = tmp_path / "contacts.dat"
    path.write_text("20 1 2\n40 2 3\n60 1 3\n80 3 4\n")
    with pytest.raises(SystemExit, match="2"):
        main(["network", str(path)])
    (line,) = capsys.readouterr().err.splitlines()
    assert "--columns 2,3" in line
    main(["network", str(path), "--columns", "2,3", "--format", "json"])
    assert json.loads(capsys.readouterr().out)["edges"] == 4
