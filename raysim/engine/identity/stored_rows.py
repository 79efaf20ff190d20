"""Before a run adds to a folder, make some of its rows again. The more has changed, the more are made."""

import dataclasses
import logging
import math
from collections.abc import Sequence
from contextlib import closing

import numpy as np

from estimators.errors import InputError
from estimators.names import listed
from raysim.cluster.session import Session
from raysim.engine.definition.reading import Reading
from raysim.engine.identity.alignment import with_stored_points
from raysim.engine.identity.changes import Changes
from raysim.engine.identity.remaking import Remaker, patience_for
from raysim.engine.identity.repeatability import note_unrepeatable, unrepeatable_outputs
from raysim.engine.identity.sampling import QUICK, Effort, Sampler, Trial
from raysim.engine.identity.scratch import note_scratch
from raysim.engine.work.job import Job
from raysim.store.columns import ERROR
from raysim.store.coverage import Block, blocks_of
from raysim.store.parts import Parts

logger = logging.getLogger(__name__)

THOROUGH = Effort(60)
"""For changes that the user has accepted."""
SUSPICIOUS = Effort(QUICK.seconds)
"""For when something has changed that may or may not matter, such as an environment variable."""
ALL_OR_NONE = Effort(10)
"""For a changed file. If every stored row can be made again in this time, there is no need to ask."""
_GLANCE_SECONDS = 1.5
"""What one row may take when there is nothing to add."""
_QUICK_GROUPS = 64


class StoredRowsTest:
    """Nothing is written, but the manifest learns of outputs that cannot repeat."""

    def __init__(self, job: Job, reading: Reading, parts: Parts, changes: Changes) -> None:
        self._job, self._reading, self._parts, self._changes = job, reading, parts, changes
        self.files: set[str] = set()
        """That the experiment read."""
        self.rows = 0
        """That were made again."""
        self.note = ""
        """What was shown, if anything had changed."""

    def run(self, session: Session, *, adds_rows: bool, accept_changes: bool) -> None:
        """Raise unless the rows come out the same."""
        changes, manifest = self._changes, self._parts.manifest
        is_accepted = accept_changes and bool(changes.names())
        is_routine = not (changes.names() or changes.is_upgraded)
        is_glance = is_routine and not adds_rows
        is_slow = (manifest.row_seconds or 0) > QUICK.seconds
        if not changes.kept or (is_glance and (self._job.is_ours or is_slow)):
            return
        job = dataclasses.replace(
            self._job, points=with_stored_points(self._job.points, manifest, self._job.experiment)
        )
        blocks = self._blocks(job, _QUICK_GROUPS if is_routine else len(changes.kept))
        if is_routine:
            effort = SUSPICIOUS if changes.suspects() else QUICK
        elif is_accepted:
            effort = THOROUGH
            logger.info("Making stored rows of %s again, for a minute at most.", self._parts.folder)
        elif changes.files:
            effort = ALL_OR_NONE
        else:
            effort = THOROUGH._replace(realizations=max(QUICK.realizations, len(blocks)))
        with closing(self._remaker(job, session, is_glance=is_glance)) as remaker:
            trial = self._trial(remaker, blocks, effort, is_glance=is_glance)
            self.files, self.rows = remaker.files, trial.rows
        if not is_routine:
            self._conclude(trial, is_accepted=is_accepted)
        elif not (trial.rows or is_glance):
            logger.warning("No stored row of %s could be made again, so none was tested.", self._parts.folder)

    def _remaker(self, job: Job, session: Session, *, is_glance: bool) -> Remaker:
        remaker = Remaker(job)
        if is_glance:
            return remaker.in_a_fork(_GLANCE_SECONDS)
        if job.may_run_on_driver or (session.in_process and job.timeout is None):
            return remaker.in_this_process()
        if not session.in_process:
            remaker.in_a_fork(patience_for(self._parts.manifest.row_seconds), like_a_worker=True)
        return remaker.on_workers(session)

    def _blocks(self, job: Job, most_groups: int) -> list[Block]:
        """The stored results in a random order, but those of a changed input first."""
        changes, parts = self._changes, self._parts
        groups = [
            kept
            for group in job.points.grouped(job.experiment.shared)
            if (kept := [point for point in group if point in changes.kept])
        ]
        changed = {point for key in changes.blocking for point in changes.points_with(key)}
        order = np.random.default_rng(len(parts.footers)).permutation(len(groups)).tolist()
        order.sort(key=lambda index: changed.isdisjoint(groups[index]))
        blocks = [
            block
            for index in order[:most_groups]
            for block in blocks_of({point: parts.coverage.ranges(point) for point in groups[index]})
        ]
        return parts.failed.lacking(blocks) if parts.failed else blocks

    def _trial(self, remaker: Remaker, blocks: Sequence[Block], effort: Effort, *, is_glance: bool) -> Trial:
        parts, manifest = self._parts, self._parts.manifest
        outputs = [field.name for field in manifest.outputs(parts.schema)]
        ignored = {*manifest.parameters, *manifest.unrepeatable, *[ERROR] * is_glance}
        sampler = Sampler(
            remaker, blocks, effort, warm=(manifest.row_seconds or math.inf) < effort.seconds / 20
        )
        while (trial := sampler.run(lambda done: [parts.rows_in(done, outputs)], ignored)).differences:
            # An output that repeated under the old code and does not under the new has changed.
            loose = (
                set()
                if self._changes.blocking
                else unrepeatable_outputs(remaker, trial, across_processes=not self._changes.has_suspects)
            )
            if firm := [one for one in trial.differences if one.output not in loose]:
                raise InputError(self._changes.refusal_for(firm, trial.points))
            note_scratch(self._reading, remaker.read_again(), manifest)
            note_unrepeatable(remaker, trial.differences, manifest)
            ignored |= loose
        if not is_glance:
            note_scratch(self._reading, remaker.read_again(), manifest)
        return trial

    def _conclude(self, trial: Trial, *, is_accepted: bool) -> None:
        parts, changes = self._parts, self._changes
        stored = sum(parts.coverage.count(point) - parts.failed.count(point) for point in changes.kept)
        if changes.files and not is_accepted and trial.rows < stored:
            raise InputError(changes.refusal())
        cause = f"a change in {listed(changes.names())}" if changes.names() else "an upgrade"
        is_unread = changes.is_format_1 and not self._job.is_ours
        if not trial.rows and not (is_accepted or is_unread):
            return
        if not trial.rows:
            raise InputError(
                f"no stored row of {parts.folder} could be made again after {cause}; keep one of its points "
                "in the sweep, or choose another folder"
            )
        loose = parts.manifest.unrepeatable
        self.note = (
            f"After {cause}, {trial.rows:,} of the {stored:,} stored rows, from {len(trial.points):,} of "
            f"{len(changes.kept):,} points, were made again and came out the same"
            f"{f', apart from {listed(loose)}' if loose else ''}."
        )
        logger.warning("%s: %s", parts.folder, self.note)
