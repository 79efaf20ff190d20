import argparse
import functools
import os
import re
import runpy
import subprocess
import sys

import igraph
import networkx as nx
import numpy as np
import pytest
from scipy import sparse, special

from raysim.engine.definition.reading import read_code
from raysim.engine.fingerprints import fingerprint as module
from raysim.engine.fingerprints.fingerprint import fingerprint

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


class Meter:
    def __init__(self, rate):
        self.rate = rate

    @functools.cache  # noqa: B019
    def read(self):
        return self.rate


class Settings(dict):
    __getattr__ = dict.__getitem__


def linked(graph):
    agents = [Meter(node) for node in graph]
    for agent, node in zip(agents, graph, strict=True):
        agent.friends, agent.circle = (
            [agents[other] for other in graph[node]],
            {agents[other] for other in graph[node]},
        )
    return agents


def with_attribute(value):
    def trial():
        return trial.k

    trial.k = value
    return trial


MAKERS = {
    "ufunc": lambda k: (np.sin, special.erf)[k],
    "enclosed ufunc": lambda k: (lambda f: lambda x: f(x))((np.sin, np.cos)[k]),
    "pattern": lambda k: re.compile("ab"[k]),
    "keys": lambda k: {k: 0}.keys(),
    "vertices": lambda k: igraph.Graph(2, vertex_attrs={"a": [0, k]}).vs,
    "decorated method": lambda k: Meter(k).read,
    "wrapped partial": lambda k: functools.update_wrapper(functools.partial(round, ndigits=k), round),
    "subgraph": lambda k: nx.path_graph(9).subgraph([4 * k, 4 * k + 1]),
    "nodes": lambda k: nx.path_graph(3 + k).nodes,
    "degrees": lambda k: (nx.path_graph, nx.cycle_graph)[k](4).degree,
    "graph attribute": lambda k: nx.Graph(rate=k),
    "attribute dict": lambda k: Settings(rate=k),
    "function attribute": with_attribute,
    "agents": lambda k: linked(nx.barabasi_albert_graph(34, 3, k)),
    "long chain": lambda k: linked(nx.path_graph(500 + k))[0],
    "seeded generator": np.random.RandomState,
}


@pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)
def test_objects_count_by_their_content(make):
    assert fingerprint(make(0)) == fingerprint(make(0)) != fingerprint(make(1))


@pytest.mark.parametrize(
    "body",
    [
        "return getattr(helpers, 'value')()",
        "return [helpers][0].value()",
        "return lib.deep.value()",
        "from lib import deep; return deep.value()",
        "import lib.deep; return lib.deep.value()",
    ],
)
def test_an_edit_is_noticed_however_the_function_is_reached(tmp_path, monkeypatch, body):
    found = set()
    for number in (1, 22):
        folder = tmp_path / str(number)
        (folder / "lib").mkdir(parents=True)
        for file in ("helpers.py", "lib/deep.py"):
            (folder / file).write_text(f"def value():\n    return {number}")
        with monkeypatch.context() as patch:
            patch.syspath_prepend(folder)
            variables = {}
            exec(f"import helpers, lib.deep\nfrom helpers import value\ndef trial():\n    {body}", variables)
            found.add(fingerprint(variables["trial"]))
        del sys.modules["helpers"], sys.modules["lib"], sys.modules["lib.deep"]
    assert len(found) == 2


def test_a_notebook_cell_equals_the_same_text_in_a_file():
    text = "def trial(x):\n    if x:\n        return np.mean(x)\n    return 0"
    cell, file = {"np": np}, {}
    exec(text, cell)
    exec(f"import numpy as np\n{text}", file)
    assert fingerprint(cell["trial"]) == fingerprint(file["trial"])


def test_options_that_are_not_read_and_caches_do_not_count():
    options, matrix = (
        argparse.Namespace(n=3, workers=1),
        sparse.random_array((5, 5), density=0.5, format="csr", rng=0),
    )

    def trial():
        return options.n + matrix.max()

    before = fingerprint(trial)
    options.workers = trial()
    assert fingerprint(trial) == before
    options.n = 4
    assert fingerprint(trial) != before


def test_only_our_own_code_counts_as_ours():
    from scipy import stats

    import raysim

    def is_ours(experiment=raysim.localization, **fixed):
        sweep = raysim.Sweep(experiment, fixed={"network": raysim.ErdosRenyi(9, 3), "beta": 0.5} | fixed)
        return read_code(sweep.protocol, sweep.expanded).is_ours

    assert is_ours()
    assert is_ours(raysim.rumour_size, network=np.ones((3, 3)), alpha={0: 0.1, 1: 0.2, 2: 0.3})
    assert not is_ours(lambda rng, network, beta: {"x": 1})
    assert not is_ours(methods=[lambda network, observers, times: network.degrees])
    assert not is_ours(beta=lambda rng, network: rng.random(network.edges))
    assert not is_ours(beta=stats.beta(2, 5))
