import os
import runpy
import subprocess
import sys

import pytest

from raysim.engine import fingerprint as module
from raysim.engine.fingerprint import fingerprint

STUDY = """
import dataclasses, enum, functools, logging, random
import numba, networkx, numpy as np, pandas as pd, scipy.stats
import raysim, neighbour

SCALE = 2
FRAME = pd.DataFrame({"a": [1, 2], "b": ["x", "y"]})
SETTINGS = {"names": {"a", "b"}, "table": np.arange(5000), "frame": FRAME}
GRAPH, LAW, LOG = networkx.path_graph(4), scipy.stats.beta(2, 5), logging.getLogger("study")

class Kind(enum.Enum):
    FAST = 11

@dataclasses.dataclass
class Model:
    rate: float = 0.25
    def step(self):
        return self.rate + 17

@numba.njit
def compiled(x):
    return x - 19

@functools.cache
def helper(x):
    return x * SCALE if x < 3 else helper(x - 1)

def make(offset):
    def trial(rng, *, p=0.5):
        "A docstring."
        import late
        values = [helper(i) + compiled(i) for i in range(3)]  # a comment
        extra = Model().step(), Kind.FAST, SETTINGS, GRAPH.degree, LAW, LOG, raysim.simulate, random.random
        return {"x": sum(values) + offset + neighbour.value() + late.value() + np.sin(p)}
    return trial

trial = make(7)
"""


def write(folder, old="", new=""):
    sources = {
        "study": STUDY,
        "neighbour": "def value():\n    return 101",
        "late": "def value():\n    return 202",
    }
    assert any(old in source for source in sources.values())
    folder.mkdir()
    for name, source in sources.items():
        (folder / f"{name}.py").write_text(source.replace(old, new))
    return folder


@pytest.fixture
def fingerprint_in(monkeypatch):
    def find(folder):
        monkeypatch.syspath_prepend(folder)
        try:
            return fingerprint(runpy.run_path(str(folder / "study.py"))["trial"])
        finally:
            del sys.modules["neighbour"], sys.modules["late"]

    return find


@pytest.mark.parametrize(
    "edit",
    [
        ("SCALE = 2", "SCALE = 3"),
        ("x * SCALE", "x + SCALE"),
        ("p=0.5", "p=0.6"),
        ("make(7)", "make(8)"),
        ("range(3)", "range(4)"),
        ("np.sin", "np.cos"),
        ("+ 17", "+ 18"),
        ("0.25", "0.35"),
        ("- 19", "- 20"),
        ("FAST = 11", "FAST = 12"),
        ('"b"}', '"c"}'),
        ("arange(5000)", "arange(5000) % 4999"),
        ('"y"', '"z"'),
        ("path_graph", "cycle_graph"),
        ("beta(2, 5)", "beta(2, 6)"),
        ("101", "102"),
        ("202", "203"),
    ],
    ids=str,
)
def test_an_edit_that_could_change_a_row_is_noticed(tmp_path, fingerprint_in, edit):
    assert fingerprint_in(write(tmp_path / "old")) != fingerprint_in(write(tmp_path / "new", *edit))


@pytest.mark.parametrize(
    "edit",
    [("A docstring", "Words"), ("a comment", "another"), ("SCALE = 2", "\n\nUNUSED = 1\nSCALE = 2")],
    ids=str,
)
def test_an_edit_that_cannot_is_not(tmp_path, fingerprint_in, edit):
    assert fingerprint_in(write(tmp_path / "old")) == fingerprint_in(write(tmp_path / "new", *edit))


def test_it_is_the_same_in_a_script_and_in_another_process(tmp_path, fingerprint_in):
    folder = write(tmp_path / "study")
    here = fingerprint_in(folder)
    (folder / "study.py").write_text(f"{STUDY}\nfrom {module.__name__} import *\nprint(fingerprint(trial))")
    there = subprocess.check_output(
        [sys.executable, folder / "study.py"], env=os.environ | {"PYTHONHASHSEED": "5"}
    )
    assert there.decode().strip() == here


def test_a_bundled_experiment_counts_by_the_kernels_that_it_runs():
    used = module._modules_used_by("raysim.experiments.localization")
    assert {"estimators.source.contrasts", "estimators.lanes", "raysim.spreading.rumour"} <= used
    assert not any(name.startswith(("raysim.plots", "raysim.cli", "estimators.hidden")) for name in used)
