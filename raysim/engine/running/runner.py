"""Bring a folder up to a sweep's definition."""

import functools
import logging
import math
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

from raysim.analysis.view import ResultsView
from raysim.cluster.pool import Needs
from raysim.cluster.session import Session
from raysim.engine.definition.reading import read_code
from raysim.engine.definition.stopping import run_until
from raysim.engine.definition.sweep import Definition
from raysim.engine.identity.opening import Opened, Opening, WayOn
from raysim.engine.identity.scratch import note_scratch
from raysim.engine.running.filler import Filler
from raysim.engine.running.progress import Progress
from raysim.engine.running.status import Status, stored_status
from raysim.store.folder import Folder
from raysim.store.parts import Parts

logger = logging.getLogger(__name__)


def run_sweep(
    sweep: Definition,
    folder: Folder,
    session: Session,
    way_on: WayOn,
    *,
    progress: bool = True,
    is_tested: bool = False,
) -> Parts:
    """Compute the rows that the folder lacks. Ray starts only if they need it."""
    session.check_fits(Needs(sweep.cpus, sweep.memory))
    with folder.locked() as claim, ExitStack() as stack:
        opened = Opening(sweep, folder, way_on).finish(session, is_tested=is_tested)
        parts, manifest, points = opened.parts, opened.parts.manifest, opened.job.points
        bar = Progress(sweep.name or sweep.protocol.name, shown=progress)
        filler = Filler(opened, session, bar, stack)
        stack.callback(filler.close)
        stack.callback(bar.close)
        claim.note = functools.partial(_note, stored_status(parts), bar)
        wide = 0
        if sweep.until is None:
            filler.fill(dict.fromkeys(points.values, (0, sweep.realizations)))
        else:
            groups = points.grouped(name for name, one in sweep.protocol.parameters.items() if not one.label)
            manifest.targets, wide = run_until(sweep.until, sweep.realizations, groups, filler.fill, parts)
            manifest.write(folder)
        if filler.ran_here and not opened.job.is_ours:
            _note_scratch(opened)
    if wide:
        logger.warning("%d of the points reached the cap before their interval was narrow enough.", wide)
    if failed := ResultsView.of_run(parts).failed:
        logger.warning(
            "%s realization%s failed. Results.failures() lists them, and --retry-failed (retry_failed=True) "
            "tries them again.",
            *(f"{failed:,}", "s" * (failed > 1)),
        )
    return parts


def run_sweeps(jobs: Sequence[tuple[Definition, Folder, WayOn]], session: Session) -> list[Parts]:
    """All folders are tested first, so that none is refused after hours, and all have a status."""
    if len(jobs) == 1:
        return [run_sweep(sweep, folder, session, way_on) for sweep, folder, way_on in jobs]
    for sweep, folder, way_on in jobs:
        session.check_fits(Needs(sweep.cpus, sweep.memory))
        with folder.locked():
            Opening(sweep, folder, way_on).finish(session)
    return [run_sweep(sweep, folder, session, WayOn(), is_tested=True) for sweep, folder, _ in jobs]


def _note(before: Status, bar: Progress) -> dict[str, Any]:
    """What `raysim status` is told while the run lasts."""
    is_known = math.isfinite(bar.seconds_left) and not before.is_cap and not bar.straggler
    return before._replace(
        state="running",
        rows=before.rows + bar.done,
        failed=before.failed + bar.failed,
        workers=bar.workers,
        seconds_left=bar.seconds_left if is_known else None,
        straggler=bar.straggler,
    )._asdict()


def _note_scratch(opened: Opened) -> None:
    """Code that fills a global cache as it runs reads otherwise afterwards, and is still the same."""
    manifest, known = opened.parts.manifest, len(opened.parts.manifest.scratch)
    note_scratch(
        opened.reading, read_code(opened.job.experiment, opened.job.points, with_modules=False), manifest
    )
    if len(manifest.scratch) > known:
        manifest.write(opened.parts.folder)
