"""A binary heap of nodes by time, in which a node's time can be lowered."""

from typing import Any, NamedTuple

import numpy as np

from estimators.graph.bits import EMPTY, ONE
from estimators.jit import borrowing, kernel


class Queue(NamedTuple):
    """Entries are counted from 1, and the caller keeps their number."""

    times: np.ndarray
    nodes: np.ndarray
    entry_of: np.ndarray
    """(nodes,): 0 for a node that was never queued."""


@kernel
def empty_queue(nodes: int) -> Queue:
    return Queue(np.empty(nodes + 2), np.empty(nodes + 2, np.uint32), np.zeros(nodes, np.uint32))


@borrowing
def lower(queue: Queue, size: Any, node: Any, time: float) -> Any:
    """Add a node, or give one that is still queued an earlier time. Returns the new size."""
    entry = np.uint64(queue.entry_of[node])
    size += np.uint64(entry == EMPTY)
    _sift_up(queue, entry if entry else size, node, time)
    return size


@borrowing
def pop(queue: Queue, size: Any) -> tuple[Any, Any]:
    """The earliest node, and the new size. The gap sinks to a leaf first, which spares branches."""
    times, nodes, entry_of = queue
    earliest, entry = np.uint64(nodes[ONE]), ONE
    while entry + entry < size:
        child = entry + entry
        child += np.uint64(times[child + ONE] < times[child])
        times[entry], nodes[entry], entry_of[nodes[child]] = times[child], nodes[child], entry
        entry = child
    if entry != size:
        _sift_up(queue, entry, nodes[size], times[size])
    return earliest, size - ONE


@borrowing
def _sift_up(queue: Queue, entry: Any, node: Any, time: float) -> None:
    times, nodes, entry_of = queue
    while entry > ONE and times[entry >> ONE] > time:
        parent = entry >> ONE
        times[entry], nodes[entry], entry_of[nodes[parent]] = times[parent], nodes[parent], entry
        entry = parent
    times[entry], nodes[entry], entry_of[node] = time, node, entry
