import pytest

from raysim.cli.main import main


@pytest.fixture
def stars(tmp_path):
    path = tmp_path / "stars.csv"
    path.write_text("from,to\n=hub,a\n=hub,b\n=hub,c\n=hub,other\nother,d\nother,e\n")
    return str(path)


def test_the_csv_lists_observers_in_order_and_keeps_labels_as_text(stars, capsys):
    main(["place", stars, "--budget", "2", "--format", "csv"])
    assert capsys.readouterr().out.splitlines() == [
        "node,degree,coverage,mean_distance",
        f"'=hub,4,{5 / 7},{8 / 7}",
        f"other,3,1.0,{5 / 7}",
    ]


def test_the_table_and_the_picture(stars, tmp_path, capsys):
    main(["place", stars, "--budget", "1", "--method", "degree", "--plot", str(tmp_path / "sensors.svg")])
    assert capsys.readouterr().out.splitlines()[-1].split() == ["1", "0.714", "1.143", "4", "=hub"]
    assert "degree in stars" in (tmp_path / "sensors.svg").read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [("--budget 8", "has 7 nodes"), ("--budget 2 --method median", "'k-median'"), ("", "--budget")],
)
def test_a_mistake_gets_one_line(stars, capsys, options, message):
    with pytest.raises(SystemExit):
        main(["place", stars, *options.split()])
    assert message in capsys.readouterr().err.splitlines()[-1]
