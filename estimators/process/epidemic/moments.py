"""When each of some infected nodes would transmit along its timed contacts.

Each link draws the time in contact that a transmission takes, and finds the moment by which the pair has had
that much since the node could first pass it on (compare Holme, PLoS ONE 16, e0246961, 2021). Each pass is
flat and drops the links that cannot matter, so that the processor overlaps their waits for memory.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from estimators.graph.bits import EMPTY, HALF, ONE
from estimators.graph.exposure import COUNT, DEPTH, END, FIRST, HEAD, SLOT, START, TOTAL, Exposure
from estimators.jit import borrowing, kernel
from estimators.prefetch import prefetch
from estimators.process.epidemic.quantiles import VECTOR, Quantiles, draw_listed, first_above


class Windows(NamedTuple):
    """One entry a node."""

    times: np.ndarray
    """The earliest infection so far."""
    ready: np.ndarray
    recovery: np.ndarray
    """It transmits from the one to the other."""


class Candidates(NamedTuple):
    """One entry a link that may still transmit."""

    pairs: np.ndarray
    """(node, link)."""
    values: np.ndarray
    """In turn: the time in contact that it needs, its edge's total when it has had that, and that moment."""
    spells: np.ndarray
    """The first spell that it may be in."""
    others: np.ndarray
    """Scratch."""


@kernel
def empty_candidates(links: int) -> Candidates:
    room = links + np.int64(VECTOR)
    words = np.empty((4, room), np.uint64)
    return Candidates(words[0], words[1].view(np.float64), words[2], words[3])


@borrowing
def add_links(
    offsets: np.ndarray, exposure: Exposure, windows: Windows, node: Any, candidates: Candidates, count: Any
) -> Any:
    """List a node's links that have a contact in time to matter. Returns the new number of candidates."""
    _, _, links, bounds = exposure
    link, last = np.uint64(offsets[node]), np.uint64(offsets[node + ONE])
    ready, recovery = windows.ready[node], windows.recovery[node]
    while link < last and bounds[link, END] > ready:
        candidates.pairs[count] = node << HALF | link
        first, infected = bounds[link, START], windows.times[links[link, HEAD]]
        count += np.uint64((infected >= ready) & (first <= infected) & (first <= recovery))
        link += ONE
    return count


@borrowing
def find_moments(
    exposure: Exposure, key: Any, delay: Quantiles, windows: Windows, candidates: Candidates, count: Any
) -> Any:
    """Keep the candidates that transmit no later than their heads' times, with their moments and spells."""
    count = _draw_needs(exposure, key, delay, candidates, count)
    _find_next_spells(exposure, windows, candidates, count)
    count = _add_up(exposure, windows, candidates, count)
    return _invert_totals(exposure, windows, candidates, count)


@borrowing
def _draw_needs(exposure: Exposure, key: Any, delay: Quantiles, candidates: Candidates, count: Any) -> Any:
    """Keep those whose whole record is long enough."""
    pairs, values, _, slots = candidates
    for entry in range(count):
        slots[entry] = exposure.links[np.uint32(pairs[entry]), SLOT]
    draw_listed(delay, key, slots, values, count)
    kept = EMPTY
    for entry in range(count):
        pair, need = pairs[entry], values[entry]
        pairs[kept], values[kept] = pair, need
        kept += np.uint64(need <= exposure.bounds[np.uint32(pair), TOTAL])
    return kept


@borrowing
def _find_next_spells(exposure: Exposure, windows: Windows, candidates: Candidates, count: Any) -> None:
    """The first spell that ends after the node is ready, by binary searches that go in step."""
    pairs, _, spells, searches = candidates
    for entry in range(count):
        link = np.uint32(pairs[entry])
        spells[entry], searches[entry] = (
            exposure.links[link, FIRST],
            entry << HALF | exposure.links[link, COUNT],
        )
    while count:
        going = EMPTY
        for search in range(count):
            entry, size = searches[search] >> HALF, np.uint64(np.uint32(searches[search]))
            half = size >> ONE
            is_past = (
                exposure.ends[spells[entry] + half - np.uint64(half > EMPTY)]
                <= windows.ready[pairs[entry] >> HALF]
            )
            spells[entry] += half & EMPTY - np.uint64(is_past)
            searches[going] = searches[search] - half
            going += np.uint64(size - half > ONE)
        count = going


@borrowing
def _add_up(exposure: Exposure, windows: Windows, candidates: Candidates, count: Any) -> Any:
    """Keep those with enough contact left. Guess each one's spell as if all were equally long, like slots."""
    table, _, links, bounds = exposure
    pairs, values, spells, guesses = candidates
    for entry in range(count):
        prefetch(table, spells[entry], START)
    kept = EMPTY
    for entry in range(count):
        pair, spell = pairs[entry], spells[entry]
        node, link = pair >> HALF, np.uint32(pair)
        begin = table[spell, START] if table[spell, START] > windows.ready[node] else windows.ready[node]
        beyond = values[entry] - table[spell, DEPTH] * (table[spell, END] - begin)
        total, further = (
            table[spell, TOTAL] + beyond,
            np.ceil(beyond * links[link, COUNT] / bounds[link, TOTAL]),
        )
        last = np.uint64(links[link, FIRST]) + np.uint64(links[link, COUNT]) - ONE
        pairs[kept], values[kept], spells[kept] = pair, total, spell
        guesses[kept] = min(spell + np.uint64(np.int64(further if further > 0 else 0.0)), last)
        prefetch(table, guesses[kept], TOTAL)
        is_timely = (begin <= windows.recovery[node]) & (begin <= windows.times[links[link, HEAD]])
        kept += np.uint64(is_timely & (total <= bounds[link, TOTAL]))
    return kept


@borrowing
def _invert_totals(exposure: Exposure, windows: Windows, candidates: Candidates, count: Any) -> Any:
    table, _, links, _ = exposure
    pairs, values, spells, guesses = candidates
    kept = EMPTY
    for entry in range(count):
        pair, total, first, spell = pairs[entry], values[entry], spells[entry], guesses[entry]
        node, link, is_later = pair >> HALF, np.uint32(pair), spell > first
        if (table[spell, TOTAL] < total) | (is_later & (table[spell - np.uint64(is_later), TOTAL] >= total)):
            last = np.uint64(links[link, FIRST]) + np.uint64(links[link, COUNT]) - ONE
            spell = first_above(table[:, TOTAL], first, last, np.nextafter(total, -math.inf))
        time = table[spell, END] - (table[spell, TOTAL] - total) / table[spell, DEPTH]
        time = time if time > table[spell, START] else table[spell, START]
        time = time if time > windows.ready[node] else windows.ready[node]
        pairs[kept], values[kept], spells[kept] = pair, time, spell
        kept += np.uint64((time <= windows.recovery[node]) & (time <= windows.times[links[link, HEAD]]))
    return kept
