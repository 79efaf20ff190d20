import re
from pathlib import Path

PAGE = Path(__file__).parents[3] / "docs" / "own-experiments.md"


def test_a_study_with_an_own_locator_takes_twenty_lines_at_most(tmp_path, monkeypatch):
    study = re.search(r"```python\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)[1]
    assert len(study.splitlines()) <= 20
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(study, names)
    precision = names["results"].summary().query("method == 'agreement'")["precision"]
    assert precision.is_monotonic_increasing
    assert precision.iloc[-1] > 0.5
    assert (tmp_path / "results" / "agreement" / "precision.png").is_file()
