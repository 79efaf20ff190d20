"""The classic locators beside their peers, and at a million nodes.

    python -m benchmarks.baselines [PYTHON]

PYTHON is an interpreter that has the peers: pip install nsdlib cdlib netcenlib six ndlib torch scikit-learn,
and GraphSL with --no-deps. Without it, only ours are timed.
"""

import functools
import json
import subprocess
import sys

import numpy as np

from benchmarks.timing import cpu_seconds, duration, python, show, side_by_side, verdict
from raysim import BarabasiAlbert, ErdosRenyi, Network, Snapshot, locate, simulate

INFECTED, TARGET = 400, 30
PEERS = """
import json, sys, time
import networkx as nx, scipy.sparse.csgraph, torch
from GraphSL.Prescribed import LPSI
from nsdlib.algorithms.evaluation.jordan_center import jordan_center
from nsdlib.algorithms.evaluation.net_sleuth import net_sleuth
from threadpoolctl import threadpool_limits

threadpool_limits(1), torch.set_num_threads(1)
nodes, edges, infected = json.load(sys.stdin)
graph = nx.empty_graph(nodes)
graph.add_edges_from(edges)
part = nx.convert_node_labels_to_integers(graph.subgraph(infected))
matrix = scipy.sparse.csgraph.laplacian(nx.to_numpy_array(graph), normed=True)
matrix, given = torch.tensor(matrix, dtype=torch.float32), torch.zeros(nodes)
given[infected] = 1

def best(call):
    seconds = []
    for _ in range(7):
        began = time.process_time()
        call()
        seconds.append(time.process_time() - began)
    return min(seconds)

print(json.dumps({
    "jordan": best(lambda: jordan_center(part)),
    "netsleuth": best(lambda: net_sleuth(part)),
    "lpsi": best(lambda: LPSI().predict(matrix, nodes, 0.5, given)),
}))
"""


def first_infected(network: Network, count: int) -> np.ndarray:
    return simulate(network, rate=1, seed=1).arrival_times.argsort()[:count]


def snapshot_of(network: Network, infected: np.ndarray) -> Snapshot:
    return Snapshot(dict.fromkeys(range(network.nodes), "S") | dict.fromkeys(infected.tolist(), "I"))


def beside_peers(interpreter: str | None) -> list[list[str]]:
    """Ours are whole calls of `locate`. The peers are handed their subgraph or matrix ready-made."""
    rows = []
    for model in (BarabasiAlbert(1000, 8), ErdosRenyi(1000, 8)):
        network = model.draw(1)
        infected, peers = first_infected(network, INFECTED), {}
        if interpreter:
            case = [network.nodes, np.column_stack(network.edge_list()[:2]).tolist(), infected.tolist()]
            run = subprocess.run(
                [interpreter, "-c", PEERS],
                input=json.dumps(case),
                stdout=subprocess.PIPE,
                text=True,
                check=True,
            )
            peers = json.loads(run.stdout.splitlines()[-1])
        call = functools.partial(locate, network, snapshot_of(network, infected))
        names = ("jordan", "netsleuth", "lpsi", "rumour-centrality")
        for name, ours in side_by_side(
            {name: functools.partial(call, method=name) for name in names}
        ).items():
            ratio = peers.get(name, 0) / ours
            against = (
                [duration(peers[name]), f"{ratio:.0f}×", verdict(ratio >= TARGET)] if ratio else [""] * 3
            )
            rows.append([str(model), f"`{name}`", duration(ours), *against])
    return rows


def at_scale(method: str) -> None:
    network = BarabasiAlbert(10**6, 8).draw(1)
    if method == "jordan":
        seen = snapshot_of(network, first_infected(network, 10_000))
    else:
        seen = simulate(network, rate=1, seed=1).arrivals(range(5000, 10**6, 10_000))
    print(cpu_seconds(lambda: locate(network, seen, method=method)))


def scale_row(method: str) -> list[str]:
    run = python("-m", "benchmarks.baselines", "--at-scale", method)
    return [f"`{method}`", duration(float(run.output)), f"{run.gigabytes:.2f} GB", verdict(run.gigabytes < 2)]


if __name__ == "__main__":
    if sys.argv[1:2] == ["--at-scale"]:
        at_scale(sys.argv[2])
    else:
        columns = ["Network", "Method", "Ours", "Peer", "Ratio", f"Target {TARGET}×"]
        show(f"{INFECTED} infected", columns, beside_peers(next(iter(sys.argv[1:]), None)))
        show(
            "A million nodes, with 100 observers or 10,000 infected",
            ["Method", "Time", "Peak memory", "Target 2 GB"],
            map(scale_row, ["effective-distance", "jordan"]),
        )
