"""Before a run stores its first rows, the driver makes some of them again.

That shows outputs that cannot repeat, and workers that compute something else than the driver would.
"""

import logging
from collections.abc import Sequence
from contextlib import closing

from estimators.errors import InputError
from raysim.engine.definition.reading import Reading
from raysim.engine.identity.remaking import Making, Remaker, patience_for
from raysim.engine.identity.repeatability import note_unrepeatable, unrepeatable_outputs
from raysim.engine.identity.sampling import QUICK, Effort, Sampler
from raysim.engine.identity.scratch import note_scratch
from raysim.engine.work.job import Job, Outcome
from raysim.store.agreement import Difference
from raysim.store.columns import ERROR
from raysim.store.manifest import Manifest

logger = logging.getLogger(__name__)

SAMPLE = 64
"""The realizations, from all over the sweep, that a run makes first."""
_OURS = Effort(0.1, SAMPLE)
"""For a sweep with no code but raysim's, which each node has already compared with the driver's."""
_EACH_NODE = Effort(0.05, SAMPLE)
"""For the nodes after the first. Where a row takes longer than `QUICK`, they are not tested."""


class NewRowsTest:
    """`has_tested_stored` is whether this run has made stored rows again."""

    def __init__(self, job: Job, reading: Reading, manifest: Manifest, *, has_tested_stored: bool) -> None:
        self._job, self._reading, self._manifest = job, reading, manifest
        self._has_tested_stored = has_tested_stored
        self._machines: set[str] = set()

    def is_due(self, *, on_workers: bool) -> bool:
        """Whether the first rows are still to be tested."""
        if not on_workers:
            return not (self._machines or self._has_tested_stored or self._job.is_ours)
        # Stored rows that workers made, and that the driver has just made again, are such a test.
        is_shown = self._has_tested_stored and self._manifest.code[-1].workers_agree and self._is_slow
        return not (self._machines or is_shown)

    def run(self, outcomes: Sequence[Outcome], *, on_workers: bool) -> None:
        """Raise if these are the first rows of the run or of a node, and the driver makes others."""
        is_first = self.is_due(on_workers=on_workers)
        if not is_first and (self._is_slow or not on_workers):
            return
        outcomes = [
            outcome for outcome in outcomes if outcome.parts and outcome.machine not in self._machines
        ]
        if outcomes:
            self._machines.update(outcome.machine for outcome in outcomes)
            first = _OURS if self._job.is_ours else Effort(QUICK.seconds, SAMPLE)
            self._compare(outcomes, first if is_first else _EACH_NODE, on_workers=on_workers)

    @property
    def _is_slow(self) -> bool:
        return (self._manifest.row_seconds or 0) > QUICK.seconds

    def _compare(self, outcomes: Sequence[Outcome], effort: Effort, *, on_workers: bool) -> None:
        job, manifest = self._job, self._manifest
        remaker, slowest = Remaker(job), max(max(outcome.seconds) for outcome in outcomes)
        if job.may_run_on_driver:
            remaker.in_this_process()
        else:  # which also keeps what the experiment does besides, such as filling a list, from being doubled
            remaker.in_a_fork(patience_for(slowest, is_warm=not on_workers), like_a_worker=on_workers)
        reference = [table for outcome in outcomes for table in Making.of(outcome).tables]
        blocks = [block for outcome in outcomes for part in outcome.parts for block in part.footer.blocks]
        is_quick = (manifest.row_seconds or 0) < effort.seconds / 20
        sampler = Sampler(remaker, blocks, effort, warm=on_workers and is_quick)
        ignored = {*manifest.parameters, *manifest.unrepeatable, ERROR}
        with closing(remaker):
            while (trial := sampler.run(lambda _: reference, ignored)).differences:
                loose = {one.output for one in trial.differences}
                loose = unrepeatable_outputs(remaker, trial) if on_workers else loose
                if firm := [one for one in trial.differences if one.output not in loose]:
                    raise InputError(_disagreement(job, firm[0]))
                note_scratch(self._reading, remaker.read_again(), manifest)
                note_unrepeatable(remaker, trial.differences, manifest)
                ignored |= loose
            note_scratch(self._reading, remaker.read_again(), manifest)
        if on_workers and trial.making and not trial.making.failures:
            manifest.code[-1].workers_agree = True
        elif on_workers and effort != _EACH_NODE:
            cause = f" ({trial.making.failures[0].message})" if trial.making else ""
            logger.warning(
                "The driver could not make the workers' rows%s, so it has not compared them.", cause
            )


def _disagreement(job: Job, difference: Difference) -> str:
    there, here = difference.values()
    place = job.place(difference.points[0], difference.realizations[0])
    return (
        f"workers compute something else than this process: {place} gives {here} here and {there} there; "
        "make every setting inside the function or pass it as a parameter, use workers=1, or give the "
        f"sweep unrepeatable=[{difference.output!r}] if that may differ"
    )
