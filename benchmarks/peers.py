"""Other tools doing the same work. None is a dependency: each takes part only where it is installed."""

import contextlib
import importlib.util
import io
import itertools
import json
import os
import subprocess
import tempfile
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.sparse.csgraph import dijkstra

from benchmarks.timing import wall_seconds
from estimators import Network

# graph-tool comes from conda-forge, so it runs in a Python of its own, which GRAPH_TOOL_PYTHON names.
_GRAPH_TOOL = """
import json, sys, time
import numpy as np, graph_tool
from graph_tool import dynamics
graph_tool.openmp_set_num_threads(1)
edges, beta, gamma = json.load(sys.stdin)
graph = graph_tool.Graph(np.array(edges), directed=False)
def run(source):
    start = graph.new_vp("int32_t"); start.a[source] = 1
    model, rates = (dynamics.SIRState, (beta, gamma)) if gamma else (dynamics.SIState, (beta,))
    state = model(graph, *rates, s=start)
    times, step = np.where(start.a, 0, np.nan), 0
    while True:
        step += 1
        state.iterate_sync()
        now = state.get_state().a
        times[(now > 0) & np.isnan(times)] = step
        if now.all() or not (now == 1).any():
            return times
def burst():
    began = time.process_time()
    for source in range(0, 1000, 10):
        run(source % graph.num_vertices())
    return (time.process_time() - began) / 100
print(min(burst() for _ in range(10)))
"""


def installed(module: str) -> bool:
    return importlib.util.find_spec(module) is not None


def spreaders(network: Network, beta: float, gamma: float) -> dict[str, Callable[[], Any]]:
    """One run with arrival times, from a different source each time. All set-up is done beforehand."""
    rng, sources = np.random.default_rng(0), itertools.cycle(range(network.nodes))
    matrix, tails = network.to_scipy(), np.repeat(np.arange(network.nodes), network.degrees)

    def by_dijkstra() -> np.ndarray:
        delays = np.ceil(rng.standard_exponential(len(tails)) / -np.log1p(-beta))
        if gamma:
            delays[delays > rng.geometric(gamma, network.nodes)[tails]] = np.inf
        matrix.data = delays
        return dijkstra(matrix, indices=next(sources))

    found = {"SciPy Dijkstra": by_dijkstra}
    if gamma == 1 and installed("cynetdiff"):
        from cynetdiff.utils import networkx_to_ic_model

        model, _ = networkx_to_ic_model(network.to_igraph().to_networkx(), activation_prob=beta)
        found["CyNetDiff"] = lambda: (model.set_seeds([next(sources)]), model.advance_until_completion())
    if gamma == 1 and installed("EoN"):
        import EoN

        graph = network.to_igraph().to_networkx()
        found["EoN"] = lambda: EoN.basic_discrete_SIR(graph, beta, initial_infecteds=[next(sources)])
    return found


def graph_tool_seconds(network: Network, beta: float, gamma: float) -> dict[str, float]:
    if "GRAPH_TOOL_PYTHON" not in os.environ:
        return {}
    job = json.dumps([np.column_stack(network.edge_list()[:2]).tolist(), beta, gamma])
    command = [os.environ["GRAPH_TOOL_PYTHON"], "-I", "-c", _GRAPH_TOOL]
    return {"graph-tool": float(subprocess.check_output(command, input=job, text=True))}


def pearson_by_igraph(graph: Any, arrivals: dict[int, float]) -> np.ndarray:
    distances, times = np.array(graph.distances(list(arrivals)), float), np.array(list(arrivals.values()))
    distances, times = distances - distances.mean(axis=0), times - times.mean()
    with np.errstate(invalid="ignore"):
        return times @ distances / np.linalg.norm(distances, axis=0) / np.linalg.norm(times)


def ray_tune_seconds(points: int) -> float | None:
    """For that many trivial trials on the running Ray, at Tune's quickest: actors reused, no loggers."""
    if not (installed("fsspec") and installed("tensorboardX")):
        return None
    os.environ["TUNE_DISABLE_AUTO_CALLBACK_LOGGERS"] = "1"
    from ray import tune

    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        tuner = tune.Tuner(
            lambda config: {"x": config["p"]},
            param_space={"p": tune.grid_search(list(range(points)))},
            tune_config=tune.TuneConfig(reuse_actors=True),
            run_config=tune.RunConfig(storage_path=folder, verbose=0),
        )
        return wall_seconds(tuner.fit)
