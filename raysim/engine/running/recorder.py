"""Store what comes back from the workers."""

import logging
from collections.abc import Sequence

import pyarrow as pa

from estimators.errors import InputError
from raysim.analysis.summary import check_summary_names
from raysim.engine.fingerprints.files import MOST_FILES, hashes_of_inputs
from raysim.engine.identity.opening import Opened
from raysim.engine.work.failures import Failure
from raysim.engine.work.job import Outcome
from raysim.engine.work.rows import failures_for, part_of_failures
from raysim.store.columns import are_alike, described, is_numeric, widest_schema
from raysim.store.part import Part

logger = logging.getLogger(__name__)

_FEW_ROWS = 64


class Recorder:
    """`failed` counts the failures that it has stored."""

    def __init__(self, opened: Opened) -> None:
        self._job, self._parts, self._began = opened.job, opened.parts, opened.began
        self._files = set(self._parts.manifest.code[-1].files)
        self._written = self._findings()
        self.failed = 0

    def time(self, outcomes: Sequence[Outcome]) -> None:
        """Note what a realization takes, if that is not known yet."""
        manifest = self._parts.manifest
        seconds = [
            spent / (block.stop - block.start)
            for outcome in outcomes
            if outcome.parts and not outcome.failures
            for block, spent in zip(outcome.done, outcome.seconds, strict=True)
        ]
        if seconds and min(seconds) < (manifest.row_seconds or 1e9) / 2:
            manifest.row_seconds = float(f"{min(seconds):.2g}")

    def store(self, outcomes: Sequence[Outcome]) -> int:
        """Returns the number of rows. A failure that stops the sweep is raised after the rest is stored."""
        job, parts = self._job, self._parts
        for outcome in outcomes:
            if outcome.refusal:
                raise InputError(outcome.refusal)
        fitting, failures = self._fitting([part for outcome in outcomes for part in outcome.parts])
        failures = [failure for outcome in outcomes for failure in outcome.failures] + failures
        self._note_files(outcomes)
        if self._findings() != self._written:
            parts.manifest.write(parts.folder)
            self._written = self._findings()
        if failures and job.goes_on:
            fitting.append(part_of_failures(job, failures))
        parts.add(fitting)
        if failures and not job.goes_on:
            raise failures[0].error(job.experiment.name, job.place(*failures[0][:2]))
        if failures and not self.failed:
            place = job.place(*failures[0][:2])
            logger.warning(
                "%s failed in %s: %s. The run goes on.", job.experiment.name, place, failures[0].message
            )
        self.failed += len(failures)
        return sum(part.footer.rows for part in fitting)

    def _fitting(self, parts: list[Part]) -> tuple[list[Part], list[Failure]]:
        """A row whose output is of another kind than the stored rows', or most of these, has failed."""
        schema, fitting, failures = self._parts.schema, [], []
        for part in sorted(parts, key=lambda part: -part.footer.rows):
            if part.footer.schema == schema:
                fitting.append(part)
            elif (odd := self._odd_output(part, schema)) is None:
                fitting.append(part)
                schema = widest_schema([schema, part.footer.schema])
            else:
                usual = schema.field(odd.name).type
                message = (
                    f"{odd.name} is {described(odd.type)}, where other rows have {described(usual)}; "
                    "give one kind, and None where there is no value"
                )
                failures += failures_for(part.footer.blocks, message, is_mistake=True)
                if usual == pa.string() and is_numeric(odd.type) and self._parts.coverage.total() < _FEW_ROWS:
                    # The first rows may be the odd ones, and then every good row would be lost as a failure.
                    raise failures[-1].error("", self._job.place(*failures[-1][:2]))
        if schema.names != self._parts.schema.names:
            check_summary_names(self._parts.manifest, schema)
        return fitting, failures

    def _odd_output(self, part: Part, schema: pa.Schema) -> pa.Field | None:
        outputs = self._parts.manifest.outputs(part.footer.schema)
        known = (field for field in outputs if field.name in schema.names)
        return next(
            (field for field in known if not are_alike(field.type, schema.field(field.name).type)), None
        )

    def _note_files(self, outcomes: Sequence[Outcome]) -> None:
        known = self._parts.manifest.code[-1].files
        new = {path for outcome in outcomes for path in outcome.files} - self._files
        if new and len(self._files) < 10 * MOST_FILES:
            self._files |= new
            known |= hashes_of_inputs(sorted(new)[: max(0, MOST_FILES - len(known))], self._began)

    def _findings(self) -> tuple[object, ...]:
        """What the manifest learns as a run goes."""
        manifest, code = self._parts.manifest, self._parts.manifest.code[-1]
        return (
            len(code.files),
            code.workers_agree,
            len(manifest.scratch),
            len(manifest.unrepeatable),
            manifest.row_seconds,
        )
