"""The likelihood of the reports under SI, for sixteen sources and starts at once, by belief propagation.

Altarelli, Braunstein, Dall'Asta, Lage-Castellanos and Zecchina, Phys. Rev. Lett. 112, 118701 (2014). With the
source and the start fixed, the Bethe free energy gives the likelihood. It is exact on a tree.

A node's time t is one of some steps, the last of which means "later". With geometric delays, all that a
neighbour has to say is two numbers a step: A(t), the weight of its side if it did not infect the node before
t, and r(t), the share of that in which it does so at t. A node with the evidence ψ has the belief

    ψ(t) Π A(t) · (1 − Π (1 − r(t))).
"""

from typing import Any, NamedTuple

import numpy as np

from estimators.graph.bits import ONE as NEXT
from estimators.jit import borrowing, kernel
from estimators.lanes import SINGLE_LANES, aligned, if_below, load, store
from estimators.prefetch import prefetch
from estimators.single import ONE, ZERO, Single, log

SWEEPS, _EASING_SWEEPS, _DAMPING = 19, 4, 0.3
"""The evidence is brought in over the first sweeps, which keeps the messages from oscillating."""

_TWO = np.uint64(2)
_NOTHING, _TINY, _LEAST_WEIGHT = Single(1e-30), Single(1e-12), Single(1e-9)
_MOST_WEIGHT, _MOST_ON_THE_WAY = Single(1e4), Single(1e12)
"""Steps too early to be possible gain weight round every loop, and would push the others out of range."""


class Links(NamedTuple):
    """Each node's neighbours in either direction, a slot each."""

    offsets: np.ndarray
    neighbours: np.ndarray
    mirrors: np.ndarray
    """The neighbour's slot for the same pair."""
    beta: np.ndarray
    """float32: the chance of passing the rumour to the neighbour in one step, if the edge is open."""
    closed: np.float32 = ZERO
    """The odds that an edge never passes it, which stands for stifling and forgetting."""


class Trial(NamedTuple):
    """What is assumed in each lane, and what was seen."""

    sources: np.ndarray
    starts: np.ndarray
    rows: np.ndarray
    """Each node's row of `evidence`. Row 0 is for those that are not watched."""
    evidence: np.ndarray
    """(rows, steps), float32: ψ."""


class Scratch(NamedTuple):
    """Of one node. All are (steps, lanes)."""

    weights: np.ndarray
    """ψ Π A."""
    hits: np.ndarray
    """1 − Π (1 − r)."""
    own: np.ndarray
    """The same without any neighbour: 1 for a source and in the last step, and else 0."""
    before: np.ndarray
    whole: np.ndarray
    after: np.ndarray
    spare: np.ndarray


class Beliefs(NamedTuple):
    logs: np.ndarray
    """(2, lanes): the logarithm of the likelihood after each of the last two sweeps."""
    times: np.ndarray
    """(rows, steps, lanes): each watched node's law of time."""


def propagate(links: Links, order: np.ndarray, trial: Trial, sweeps: int = SWEEPS) -> Beliefs:
    """Nodes are updated in `order`, which should run outward from the sources."""
    rows, steps = trial.evidence.shape
    messages = aligned((len(links.neighbours) * steps * 2, SINGLE_LANES), Single)
    messages[::2], messages[1::2] = 1, 0
    scratch = Scratch(*aligned((len(Scratch._fields), steps, SINGLE_LANES), Single))
    logs, times = np.zeros((2, SINGLE_LANES)), np.zeros((rows * steps, SINGLE_LANES), Single)
    for sweep in range(sweeps):
        eased = trial._replace(evidence=trial.evidence ** Single(min((sweep + 1) / _EASING_SWEEPS, 1)))
        is_counted = sweep >= sweeps - 2
        damping, counted = (
            Single(0 if is_counted or not sweep else _DAMPING),
            logs[sweep - sweeps] if is_counted else logs[0, :0],
        )
        _sweep(links[:], order, eased[:], damping, messages, scratch[:], counted)
        if is_counted:
            _add_nodes(links.offsets, eased[:], messages, scratch[:], counted, times)
    return Beliefs(logs, times.reshape(rows, steps, SINGLE_LANES))


@kernel
def _sweep(
    arrays: Any,
    order: np.ndarray,
    assumed: Any,
    damping: Any,
    messages: np.ndarray,
    room: Any,
    logs: np.ndarray,
) -> None:
    """Unless `logs` is empty, subtract each pair's ln Z, once both of its messages are new."""
    links, trial, scratch = Links(*arrays), Trial(*assumed), Scratch(*room)
    steps, is_done = np.uint64(trial.evidence.shape[1]), np.zeros(len(order), np.bool_)
    for node in order:
        scale, is_done[node] = _gather(links.offsets, node, trial, messages, scratch, logs[:0]), True
        total = scale * ZERO + _NOTHING
        for step in range(steps):
            weight = _at_most(load(scratch.weights, step) * scale, _MOST_WEIGHT)
            store(scratch.weights, step, if_below(weight, _TINY, ZERO, weight))
            total = total + weight * load(scratch.hits, step)
        for slot in range(np.uint64(links.offsets[node]), np.uint64(links.offsets[node + 1])):
            largest = _send(links, slot, damping, messages, scratch) / (ONE + links.closed)
            if len(logs) and is_done[links.neighbours[slot]]:
                _add_logs(largest / total, scratch.spare, logs)


@kernel
def _add_nodes(
    offsets: np.ndarray, assumed: Any, messages: np.ndarray, room: Any, logs: np.ndarray, times: np.ndarray
) -> None:
    """Add each node's ln Z, and keep the beliefs of the watched ones."""
    trial, scratch = Trial(*assumed), Scratch(*room)
    steps = trial.evidence.shape[1]
    for node in range(len(trial.rows)):
        scale = _gather(offsets, node, trial, messages, scratch, logs)
        for step in range(steps):
            store(
                times,
                trial.rows[node] * steps + step,
                load(scratch.weights, step) * scale * load(scratch.hits, step),
            )


@borrowing
def _gather(
    offsets: np.ndarray, node: Any, trial: Trial, messages: np.ndarray, scratch: Scratch, logs: np.ndarray
) -> Any:
    """Multiply a node's messages, and return what normalizes its belief. Add ln Z to any `logs`."""
    (weights, hits, own, _, _, _, spare), steps = scratch, np.uint64(len(scratch.own))
    for step in range(steps):
        store(weights, step, trial.evidence[trial.rows[node], step])
        store(own, step, ONE if step + NEXT == steps else ZERO)
    for lane in range(SINGLE_LANES):
        for step in range(len(own) if trial.sources[lane] == node else 0):
            own[step, lane], weights[step, lane] = (
                ONE,
                weights[step, lane] if step == trial.starts[lane] else ZERO,
            )
    total = load(own, 0) * ZERO + _NOTHING
    for step in range(steps):
        store(hits, step, load(own, step))
        total = total + load(own, step) * load(weights, step)
    for slot in range(np.uint64(offsets[node]), np.uint64(offsets[node + 1])):
        if len(logs):
            _add_logs(total, spare, logs)
        scale, total = ONE / total, total * ZERO + _NOTHING
        for step in range(steps):
            row, hit = _TWO * (slot * steps + step), load(hits, step)
            weight = _at_most(load(weights, step) * scale, _MOST_ON_THE_WAY) * load(messages, row)
            weight, hit = (
                if_below(weight, _TINY * _TINY, ZERO, weight),
                hit + load(messages, row + NEXT) * (ONE - hit),
            )
            store(weights, step, weight)
            store(hits, step, hit)
            total = total + weight * hit
    if len(logs):
        _add_logs(total, spare, logs)
    return ONE / total


@borrowing
def _send(links: Links, slot: Any, damping: Any, messages: np.ndarray, scratch: Scratch) -> Any:
    """Write the message to one neighbour, and return the largest A, by which it was divided.

    Without that neighbour, the node is infected at τ with the weight p(τ), and is still waiting with b(τ).
    With β' for the way back, and Σ p(τ) more for a closed edge,

        A(t) = Σ_{τ<t} p(τ) (1 − β)^(t−1−τ) + p(t) + Σ_{τ>t} (p(τ) + β' b(τ)) (1 − β')^(τ−1−t).
    """
    (weights, hits, own, before, whole, after, _), steps = scratch, np.uint64(len(scratch.own))
    mirror = np.uint64(links.mirrors[slot])
    out, back, running = links.beta[slot], links.beta[mirror], load(own, 0) * ZERO
    alone = running
    for step in range(steps):
        row = _TWO * (slot * steps + step)
        prefetch(messages, _TWO * (mirror * steps + step), 0)
        prefetch(messages, _TWO * (mirror * steps + step) + NEXT, 0)
        weight, share = load(weights, step) / load(messages, row), load(messages, row + NEXT)
        hit = (load(hits, step) - share) / (ONE - share)
        infected = weight * _at_most(_at_least(hit, load(own, step)), ONE)
        store(before, step, out * running)
        store(whole, step, running + infected)
        store(after, step, infected + back * (weight - infected))
        running, alone = running * (ONE - out) + infected, alone + links.closed * infected
    running = running * ZERO
    largest = running + _NOTHING
    for left in range(steps):
        step = steps - NEXT - left
        store(whole, step, load(whole, step) + running + alone)
        largest, running = _at_least(largest, load(whole, step)), running * (ONE - back) + load(after, step)
    scale = (ONE - damping) / largest
    for step in range(steps):
        row = _TWO * (mirror * steps + step)
        kept = damping * load(messages, row)
        weight = load(whole, step) * scale + kept + _LEAST_WEIGHT
        share = (load(before, step) * scale + kept * load(messages, row + NEXT)) / weight
        store(messages, row, weight)
        store(messages, row + NEXT, if_below(share, _TINY, ZERO, share))
    return largest


@borrowing
def _add_logs(values: Any, spare: np.ndarray, logs: np.ndarray) -> None:
    store(spare, 0, values)
    for lane in range(SINGLE_LANES):
        logs[lane] += log(spare[0, lane])


@borrowing
def _at_most(values: Any, limit: Any) -> Any:
    return if_below(values, limit, values, limit)


@borrowing
def _at_least(values: Any, limit: Any) -> Any:
    return if_below(limit, values, values, limit)
