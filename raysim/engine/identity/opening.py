"""Get a folder ready for a sweep's rows, or say why it cannot take them."""

import hashlib
import sys
import time
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from estimators.errors import InputError
from raysim.cluster.pool import Needs
from raysim.cluster.session import Session
from raysim.engine.definition.points import Points
from raysim.engine.definition.reading import Reading, read_code
from raysim.engine.definition.sweep import Definition
from raysim.engine.fingerprints.files import hashes_of_inputs
from raysim.engine.identity.changes import Changes
from raysim.engine.identity.continuation import continued, manifest_of, points_named
from raysim.engine.identity.scratch import known_scratch
from raysim.engine.identity.stored_rows import StoredRowsTest
from raysim.engine.work.job import Job
from raysim.store.code import Code
from raysim.store.coverage import Block, Coverage
from raysim.store.folder import Folder
from raysim.store.manifest import Manifest, package_versions
from raysim.store.part import Footer, Study
from raysim.store.parts import WITHDRAWN, Parts, without_points


@dataclass(frozen=True, kw_only=True)
class WayOn:
    """What the user allows of the rows that a folder has. `Sweep.run` describes each."""

    accept_changes: bool = False
    redo: Mapping[str, Any] = field(default_factory=dict)
    retry_failed: bool = False


class Opened(NamedTuple):
    """A folder that a sweep may add to."""

    job: Job
    parts: Parts
    reading: Reading
    began: float
    """By the wall clock."""
    has_tested_stored: bool


class Opening:
    """Making one reads the folder and the code, and raises if the code has changed. It writes nothing.

    `way_on` is None where a command offers none.
    """

    def __init__(self, sweep: Definition, folder: Folder, way_on: WayOn | None) -> None:
        self._sweep, self._way_on, self._began = sweep, way_on or WayOn(), time.time()
        new, points = manifest_of(sweep), sweep.expanded
        self.parts = parts = Parts(folder, new)
        self._before = parts.manifest
        if not parts.is_new:
            parts.manifest, points = continued(sweep, new, parts)
        self._withdrawn = points_named(parts.manifest, self._way_on.redo)
        self._reading = read_code(sweep.protocol, points)
        parts.manifest.scratch += known_scratch(self._reading, parts.manifest.scratch)
        self._changes = changes = Changes(
            self._reading, parts, self._withdrawn, has_options=way_on is not None
        )
        changes.is_upgraded |= parts.manifest.parameters != self._before.parameters
        if changes.blocking and not self._way_on.accept_changes:
            raise InputError(changes.refusal())
        parts.manifest.experiment = new.experiment
        self.job = job_of(sweep, points, parts.manifest, self._reading)
        self._leave_out()

    def finish(self, session: Session, *, is_tested: bool = False) -> Opened:
        """Test stored rows, unless that was done a moment ago, and then write. The folder must be locked."""
        parts, manifest = self.parts, self.parts.manifest
        test = StoredRowsTest(self.job, self._reading, parts, self._changes)
        if not is_tested or self._changes.names():
            test.run(session, adds_rows=self._adds_rows(), accept_changes=self._way_on.accept_changes)
        self._record_code(test.note)
        manifest.code[-1].files |= hashes_of_inputs(test.files, self._began)
        manifest.write(parts.folder)
        parts.mend()
        job = replace(self.job, study=self.job.study._replace(code=manifest.code[-1].id))
        return Opened(
            job, parts, self._reading, self._began, bool(self._changes.kept) if is_tested else bool(test.rows)
        )

    def _leave_out(self) -> None:
        """The rows to be made again: those that the user has named, and failures that deserve another try."""
        parts, sweep = self.parts, self._sweep
        if self._withdrawn:
            parts.leave_out(lambda footer: without_points(footer.blocks, self._withdrawn), WITHDRAWN)
        has_changed = self._changes.code or self._changes.files
        if parts.failed and (self._way_on.retry_failed or has_changed or sweep.on_error == "raise"):
            wanted = Coverage([Block(tuple(self.job.points.values), 0, sweep.realizations)])

            def kept(footer: Footer) -> Sequence[Block]:
                return wanted.lacking(footer.blocks) if footer.failed else footer.blocks

            parts.leave_out(kept, "record failures that are tried again")

    def _adds_rows(self) -> bool:
        """A stopping rule adds none if it has had its way before."""
        manifest, before = self.parts.manifest, self._before
        rules = [(one.definition["until"], one.definition["realizations"]) for one in (manifest, before)]
        targets = before.targets if rules[0] == rules[1] and rules[0][0] else {}
        return any(
            self.parts.coverage.missing(point, 0, targets.get(point, count))
            for point, count in manifest.targets.items()
        )

    def _record_code(self, note: str) -> None:
        """Add the present code to the manifest, unless the latest there is the same."""
        manifest, reading, changes = self.parts.manifest, self._reading, self._changes
        if not (
            changes.code or changes.files or changes.is_upgraded or changes.has_new_inputs or self._withdrawn
        ):
            manifest.code[-1].hints = reading.hints
            return
        for earlier in manifest.code:
            earlier.withdrawn = sorted({*earlier.withdrawn, *self._withdrawn})
        code = Code(
            note=note,
            packages=package_versions(),
            fingerprints=reading.fingerprints,
            files=changes.file_hashes,
            hints=reading.hints,
            clocks=sorted(reading.clocks),
        )
        # Two folders may read alike and yet differ, in a file say, unless they run none but our own code.
        content = [[one.id for one in manifest.code], manifest.seed, code.packages, code.fingerprints]
        code.id = hashlib.sha256(repr(content if reading.is_ours else uuid.uuid4()).encode()).hexdigest()[:16]
        manifest.code.append(code)


def job_of(sweep: Definition, points: Points, manifest: Manifest, reading: Reading) -> Job:
    schema = manifest.points_table().schema
    return Job(
        experiment=sweep.protocol,
        points=points,
        study=Study(manifest.experiment, manifest.seed, manifest.code[-1].id if manifest.code else ""),
        types=dict(zip(schema.names, schema.types, strict=True)),
        unset=manifest.unset(),
        has_error_column=manifest.definition["records_failures"],
        goes_on=sweep.on_error == "record",
        timeout=sweep.timeout,
        needs=Needs(sweep.cpus, sweep.memory),
        is_ours=reading.is_ours,
        generators=reading.generators,
        modules=sorted(reading.modules & sys.modules.keys()),
    )
