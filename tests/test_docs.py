"""Every example in the manual that needs no cloud account runs, in this process and with few realizations."""

import doctest
import gzip
import importlib
import re
import shlex
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest

from raysim.cli.definitions import bundled, load_sweeps
from raysim.cli.main import main
from raysim.cluster.session import Session
from raysim.engine.definition import sweep as sweep_module

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)
NEEDS_A_CLOUD = re.compile(r"s3://|gs://|--address")
FEW = 8


@pytest.fixture
def _a_users_folder(tmp_path, monkeypatch):
    """The files that the examples speak of."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    shutil.copytree(ROOT / "examples", "examples")
    Path("email.txt.gz").write_bytes(gzip.compress(Path("examples/network.txt").read_bytes()))
    arrivals = pd.read_csv("examples/arrivals.csv")
    dates = pd.Timestamp("2020-01-15") + pd.to_timedelta(arrivals["time"], "D")
    arrivals.assign(time=dates).to_excel("arrivals.xlsx", index=False)
    shutil.copy("examples/people.csv", ".")


@pytest.fixture
def _small_and_in_process(monkeypatch):
    for name in bundled():
        load_sweeps(name)  # now, so that their modules keep their real sizes
    check_settings, start = sweep_module.Definition._check_settings, Session.__init__

    def capped(sweep):
        check_settings(sweep)
        vars(sweep)["realizations"] = min(sweep.realizations, FEW)

    monkeypatch.setattr(sweep_module.Definition, "_check_settings", capped)
    monkeypatch.setattr(Session, "__init__", lambda session, **_: start(session, workers=1))


@pytest.mark.usefixtures("_a_users_folder", "_small_and_in_process")
@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.name
)
def test_a_pages_examples_run_in_order(page):
    variables = {"__name__": "__main__"}
    for language, code in BLOCK.findall(page.read_text()):
        if language == "sh":
            for line in code.replace("\\\n", " ").splitlines():
                if line.startswith("raysim ") and not NEEDS_A_CLOUD.search(line):
                    main(shlex.split(line, comments=True)[1:])
        elif not NEEDS_A_CLOUD.search(code):
            if named := re.match(r"# (\w+\.py)\n", code):
                Path(named[1]).write_text(code)
            exec(compile(code, page.name, "exec"), variables)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", BLOCK.sub("", page.read_text())):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            ]


def test_docstring_examples():
    paths = [
        path
        for name in ("raysim", "estimators")
        for path in (ROOT / name).rglob("*.py")
        if ">>> " in path.read_text()
    ]
    modules = [
        importlib.import_module(".".join(path.relative_to(ROOT).with_suffix("").parts)) for path in paths
    ]
    outcomes = [doctest.testmod(module) for module in modules]
    assert sum(outcome.failed for outcome in outcomes) == 0 < sum(outcome.attempted for outcome in outcomes)
