import base64
import io
from html.parser import HTMLParser

import pandas as pd
import pytest

from raysim import ExperimentError, Sweep
from raysim.cli.main import main
from raysim.report import page

MARKUP = '</td><script>alert("é")</script> {{ 7 * 7 }} $x$'


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def embedded(self, attribute):
        addresses = [found[attribute] for _, found in self.tags if found.get(attribute, "#")[0] != "#"]
        assert all(address.startswith("data:") for address in addresses)
        return [base64.b64decode(address.partition(",")[2]) for address in addresses]


def trial(rng, *, p, kind="plain"):
    return {"x": rng.random() / p}


def test_the_page_holds_figures_tables_and_provenance_and_text_stays_text(tmp_path):
    sweep = Sweep(trial, grid={"p": [1, 2], "kind": ["a", MARKUP]}, realizations=9, seed=4321, name=MARKUP)
    results = sweep.run(tmp_path, workers=1, progress=False)
    main(["report", str(tmp_path)])
    report, summary = Page(tmp_path / "report.html"), results.summary()
    assert "script" not in dict(report.tags)
    assert report.text.count(MARKUP) == 5  # the title, the heading, two rows and the list of values
    assert [image[:4] for image in report.embedded("src")] == [b"\x89PNG"]
    (table,) = report.embedded("href")
    assert pd.read_csv(io.BytesIO(table), converters={"x": float})["x"].equals(summary["x"])
    first = summary.iloc[0]
    for fact in (
        f"{first.x:.3f} [{first.x_low:.3f}, {first.x_high:.3f}]",
        "4321",
        results.manifest.code[0].id,
    ):
        assert fact in report.text
    assert "unfinished" not in report.text


def test_several_sweeps_share_a_page_that_says_what_it_lacks(tmp_path, monkeypatch):
    monkeypatch.setattr(page, "MAX_TABLE_ROWS", 2)
    Sweep(trial, grid={"p": [1, 2, 3]}, realizations=2).run(tmp_path / "whole", workers=1, progress=False)
    with pytest.raises(ExperimentError):
        Sweep(trial, fixed={"p": 0}, realizations=5).run(tmp_path / "failed", workers=1, progress=False)
    main(["report", str(tmp_path), "--out", str(tmp_path / "sent" / "both.html")])
    report = Page(tmp_path / "sent" / "both.html")
    assert [tag for tag, _ in report.tags].count("section") == 2
    assert "Rows still to run: 5." in report.text
    assert "the first 2 points" in report.text
