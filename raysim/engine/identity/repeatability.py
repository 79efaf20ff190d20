"""Tell an output that cannot repeat, such as a timing, from one that has changed."""

import itertools
import logging
import os
import time
from collections.abc import Iterable, Sequence
from contextlib import closing

from estimators.errors import InputError
from estimators.names import listed
from raysim.engine.fingerprints.clocks import is_clock_reading
from raysim.engine.identity.remaking import Making, Remaker, patience_for
from raysim.engine.identity.sampling import Trial
from raysim.store.agreement import Difference, differences
from raysim.store.columns import ERROR
from raysim.store.coverage import Block, blocks_of_rows
from raysim.store.manifest import Manifest

logger = logging.getLogger(__name__)

_SECONDS, _REPEATS, _ROWS = 0.5, 20, 32
"""An output of 0 or 1 may repeat by chance, so quick rows are made many times."""
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def unrepeatable_outputs(remaker: Remaker, trial: Trial, *, across_processes: bool = True) -> set[str]:
    """Those of the trial's differing outputs that also differ between two makings by the present code."""
    assert trial.making
    found = {one.output for one in trial.differences if is_clock_reading(one.now)}
    deadline = time.monotonic() + _SECONDS
    for _ in range(_REPEATS):
        left = [one for one in trial.differences if one.output not in found]
        if not left or (again := remaker.make(_blocks_of(left), _SECONDS)) is None:
            return found
        found |= _unlike(trial.making, again)
        if time.monotonic() > deadline:
            break
    if across_processes and (left := [one for one in trial.differences if one.output not in found]):
        found |= _unlike_between_processes(remaker, _blocks_of(left), sum(trial.making.outcome.seconds))
    return found


def _unlike_between_processes(remaker: Remaker, blocks: Sequence[Block], seconds: float) -> set[str]:
    """A process's id, the order of a set of strings and a threaded sum hold still within one."""
    seeds = [os.environ.get("PYTHONHASHSEED", str(seed)) for seed in range(1, 3 + (seconds < _SECONDS))]
    environments = [{"PYTHONHASHSEED": seed} for seed in seeds]
    environments[0] |= _ONE_THREAD
    makings = list(remaker.in_new_interpreters(blocks, seconds, environments))
    return set().union(*itertools.starmap(_unlike, itertools.combinations(makings, 2)))


def note_unrepeatable(remaker: Remaker, found: Sequence[Difference], manifest: Manifest) -> None:
    """Name these outputs, once. Raise if the cause is that the experiment keeps state between rows."""
    outputs = [name for name in dict.fromkeys(one.output for one in found) if name != ERROR]
    if not outputs:
        return
    if manifest.scratch and (carried := _carried(remaker, found, patience_for(manifest.row_seconds))):
        raise InputError(
            f"{manifest.experiment} changes {listed(manifest.scratch)} as it runs, and so its output "
            f"{listed(carried)} depends on the rows that came before; keep no state between calls"
        )
    manifest.unrepeatable += outputs
    logger.warning(
        "%s gives another %s each time that a row is made, as a timing, an unseeded generator or the "
        "order of a set does. Such an output is stored, but cannot be reproduced or tested.",
        *(manifest.experiment, listed(outputs, 12)),
    )


def _carried(remaker: Remaker, found: Sequence[Difference], patience: float) -> list[str]:
    """The outputs on which two forks agree, though neither would give them twice."""
    makings = []
    for times in (2, 1):
        with closing(Remaker(remaker.job).in_a_fork(patience)) as fork:
            for _ in range(times):
                if (making := fork.make(_blocks_of(found), _SECONDS)) is None:
                    return []
                makings.append(making)
    first, repeated, other = makings
    carried = _unlike(first, repeated) - _unlike(first, other)
    return sorted({one.output for one in found if one.output in carried and not is_clock_reading(one.now)})


def _unlike(first: Making, second: Making) -> set[str]:
    outputs = {
        one.output for pair in itertools.product(first.tables, second.tables) for one in differences(*pair)
    }
    for one, other in ((first, second), (second, first)):
        made = {row for part in other.outcome.parts for block in part.footer.blocks for row in block.places()}
        if any(failure[:2] in made for failure in one.failures):
            outputs.add(ERROR)
    return outputs


def _blocks_of(found: Iterable[Difference]) -> list[Block]:
    """A few of the rows in which each output differs."""
    return blocks_of_rows(
        row for one in found for row in zip(one.points[:_ROWS], one.realizations, strict=False)
    )
