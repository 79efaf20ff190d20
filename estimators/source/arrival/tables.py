"""Each observer's hazard of reporting at each step since the start, for every candidate source.

The law F of the arrival becomes that of the report, G: most come at once, some lag, and some never come.
The hazard is h = p / (1 − p/2), where p = ΔG / (1 − G) is the chance of a report in that step.
"""

import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from estimators.jit import borrowing, kernel
from estimators.lanes import aligned
from estimators.memory import check_memory
from estimators.single import HALF, ONE, ZERO, Single
from estimators.source.arrival.clocks import Clock
from estimators.source.arrival.messages import arrival_laws
from estimators.source.arrival.setting import Setting

EXACT_REPORTING, LOOSE_REPORTING = (0.005, 0.002), (0.05, 0.02)
"""The shares of reports that lag and that never come, under each clock."""
LAG_ENDS = 0.3
"""The chance that a lag ends in a step."""

KEPT_BYTES = 2**29
"""Tables are kept for further outbreaks while they fit in this, and else made anew, a block at a time."""
_SPARE_STEPS = 1
"""So that a kept table serves a slightly longer outbreak too."""
_LANES, _MAX_MESSAGES = (64, 16), 2**26
"""Messages are passed for many lanes at once, or for fewer if those would be too many numbers."""
_DROPPED_BITS, _LEAST = np.uint32(12), Single(2.0**-29)
_BITS_OF_LEAST = _LEAST.view(np.uint32)


class Table(NamedTuple):
    """Of some lanes in a row. A lane is an observer, or a group of them."""

    first_lane: int
    hazards: np.ndarray
    """(steps, lanes, nodes), `packed`."""
    totals: np.ndarray
    """(steps, nodes): their sum over the lanes."""
    means: np.ndarray
    """(lanes, nodes): the mean arrival time, up to the usual end. Only the loose clock's line needs it."""


def is_kept(setting: Setting, steps: int, lanes: np.ndarray | None) -> bool:
    """Whether one table of all lanes can stay in memory."""
    return _bytes(setting, steps + _SPARE_STEPS, lanes) <= KEPT_BYTES


def tables_of(setting: Setting, clock: Clock, steps: int, lanes: np.ndarray | None) -> Iterator[Table]:
    """At least so many steps of all lanes. `lanes` has each observer's, if they are not in one each."""
    each = np.arange(len(setting.observers)) if lanes is None else lanes
    count, width = int(each.max()) + 1, _width(setting)
    counted = clock.pace.lead + clock.pace.duration if clock.blur and lanes is None else 0
    if not is_kept(setting, steps, lanes):
        for first in range(0, count, width):
            yield _table(setting, clock, (steps, counted), each, range(first, min(first + width, count)))
        return
    key = clock.pace.beta, clock.blur, None if lanes is None else lanes.tobytes()
    table = setting.tables.pop(key, None)
    if table is None or len(table.hazards) < steps:
        table, room = None, KEPT_BYTES - _bytes(setting, steps + _SPARE_STEPS, lanes)
        while sum(kept.hazards.nbytes for kept in setting.tables.values()) > room:
            del setting.tables[next(iter(setting.tables))]  # the one that was used longest ago
        table = _table(setting, clock, (steps + _SPARE_STEPS, counted), each, range(count))
    setting.tables[key] = table
    yield table


def _bytes(setting: Setting, steps: int, lanes: np.ndarray | None) -> int:
    return (
        2
        * steps
        * setting.network.nodes
        * (len(setting.observers) if lanes is None else int(lanes.max()) + 1)
    )


def _width(setting: Setting) -> int:
    return _LANES[2 * _LANES[0] * setting.network.edges > _MAX_MESSAGES]


def _table(
    setting: Setting, clock: Clock, lengths: tuple[int, int], lanes: np.ndarray, wanted: range
) -> Table:
    """`lengths` are the steps of hazards, and those that the means are counted over."""
    counted, steps = lengths[1], max(lengths)
    nodes, edges, width = setting.network.nodes, setting.network.edges, _width(setting)
    needed = edges * (8 * width + 24) + nodes * (4 * width * (6 + clock.blur) + 2 * steps * len(wanted))
    check_memory(needed, f"arrival on {nodes:,} nodes and {edges:,} edges", "use pearson or gmla")
    table = Table(
        first_lane=wanted.start,
        hazards=aligned((steps, len(wanted), nodes), np.uint16),
        totals=np.zeros((steps, nodes), Single),
        means=np.zeros((len(wanted) if counted else 0, nodes), Single),
    )
    pairs = setting.edges(clock.pace.beta)
    late, never = map(Single, LOOSE_REPORTING if clock.blur else EXACT_REPORTING)
    for first in wanted[::width]:
        inside = (lanes >= first) & (lanes < min(first + width, wanted.stop))
        block = slice(first - wanted.start, first - wanted.start + width)
        laws = arrival_laws(nodes, pairs, setting.observers[inside], lanes[inside] - first)
        earlier = np.zeros((len(wanted[block]), 2 + clock.blur, nodes), Single)
        for step, reached in enumerate(itertools.islice(laws, steps)):
            means = table.means[block] if step < counted else table.means[:0]
            next_hazards(reached, late, never, earlier, table.hazards[step, block], table.totals[step], means)
    return table


@borrowing
def packed(hazard: np.float32) -> Any:
    """A hazard up to 2 in 16 bits, which keep 11 of its binary digits. It halves the traffic of a reading."""
    return np.uint16(np.uint32(Single(hazard + _LEAST).view(np.uint32) - _BITS_OF_LEAST) >> _DROPPED_BITS)


@borrowing
def unpacked(code: Any) -> Any:
    return np.uint32((np.uint32(code) << _DROPPED_BITS) + _BITS_OF_LEAST).view(np.float32)


@kernel
def next_hazards(
    reached: np.ndarray,
    late: np.float32,
    never: np.float32,
    earlier: np.ndarray,
    hazards: np.ndarray,
    total: np.ndarray,
    means: np.ndarray,
) -> None:
    """One step, from F in `reached`, which is overwritten.

    `earlier` holds each lane's G, the law of a report that lags, and F before each coin toss of blur. A toss
    averages F with its value one step before.
    """
    lanes, nodes = reached.shape
    for lane in range(lanes):
        law, before, lagged, own = reached[lane], earlier[lane, 0], earlier[lane, 1], hazards[lane]
        for node in range(nodes if len(means) else 0):
            means[lane, node] += ONE - law[node]
        for toss in range(2, earlier.shape[1]):
            last = earlier[lane, toss]
            for node in range(nodes):
                law[node], last[node] = HALF * (law[node] + last[node]), law[node]
        for node in range(nodes):
            reported = (ONE - late - never) * law[node] + late * lagged[node]
            lagged[node] += Single(LAG_ENDS) * (law[node] - lagged[node])
            new = max(reported - before[node], ZERO)
            own[node], before[node] = packed(new / (ONE - before[node] - HALF * new)), reported
        for node in range(nodes):
            total[node] += unpacked(own[node])
