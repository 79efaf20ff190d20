"""One outbreak, as users ask for it."""

import secrets
from typing import Any

import numpy as np

from estimators.errors import check_integer
from estimators.graph.convert import as_network, with_any_weights
from estimators.graph.network import Network
from estimators.process.conditions import Conditions
from estimators.process.draws import any_source
from estimators.process.interface import Process
from estimators.process.outbreak import Outbreak
from estimators.process.own import OwnProcess
from estimators.process.recipes import process_of
from estimators.seeds.cache import SharedDraws


def simulate(
    network: Any,
    process: Any = None,
    *,
    source: Any = None,
    sources: int | None = None,
    start: Any = None,
    until: Any = None,
    seed: int | np.random.Generator | None = None,
    **settings: Any,
) -> Outbreak:
    """Run a process on a network until it can go no further, and return the `Outbreak`.

    network: anything that `as_network` takes, or timed `Contacts`.
    process: a `Rumour`, an `Epidemic`, a `Threshold`, or a function `(rng, network, sources)` that returns
        each node's time. `settings` replace its own. Without a process they tell which is meant, so
        `beta=0.5` is a `Rumour`.
    source: a label, or a list of labels. By default one node is drawn uniformly, or as many as `sources`.
    start: on contacts, when the sources are infected. By default it is uniform over the record.
    until: the end time. On contacts it is a time on their clock, and a start is drawn before it.
    seed: outbreaks with one seed have common random numbers, whatever their settings.

    >>> import igraph
    >>> simulate(igraph.Graph.Ring(7), beta=1, source=[0, 1], until=2).arrival_times
    array([ 0.,  0.,  1.,  2., nan,  2.,  1.])
    """
    process = process_of(process, settings)
    network = network_for(process, network)
    if isinstance(seed, np.random.Generator):
        key = int(seed.integers(2**63))
    else:
        key = secrets.randbits(63) if seed is None else check_integer("seed", seed, 0, 2**63 - 1)
    conditions = Conditions(source, sources, start, until)
    return process.spread(conditions.run_on(network, SharedDraws(key), any_source(key, network.nodes)))


def network_for(process: Process, graph: Any) -> Network:
    """A graph as a `Network` that the process can run on, with its weights if the process may read them."""
    if not isinstance(graph, Network):
        reads_weights = process.needs_weights or isinstance(process, OwnProcess)
        graph = with_any_weights(graph) if reads_weights else as_network(graph)
    process.check_labels(graph)
    process.check_network(graph)
    return graph
