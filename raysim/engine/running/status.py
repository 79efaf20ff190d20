"""How far a folder's latest sweep is."""

import itertools
from typing import NamedTuple

from raysim.store.claims import running_note
from raysim.store.folder import Folder
from raysim.store.manifest import Manifest
from raysim.store.parts import Parts


class Status(NamedTuple):
    """`state` is running, finished or unfinished. Only a running sweep has workers and a time left."""

    name: str
    state: str
    rows: int
    total_rows: int
    is_cap: bool
    """Whether a stopping rule may end the sweep before `total_rows`."""
    workers: int = 0
    seconds_left: float | None = None
    failed: int = 0
    """How many of `rows` are the record of a failure."""
    straggler: str | None = None
    """A sentence on the realization that runs far longer than the others, if there is one."""


def status_of(folder: Folder) -> Status:
    """A run that is under way reports on itself, which spares reading a large folder."""
    Manifest.read(folder)
    note = running_note(folder)
    if note:
        return Status(**note)
    parts = Parts(folder)
    parts.warn_of_unsound()
    stored = stored_status(parts)
    return stored if note is None else stored._replace(state="running")


def stored_status(parts: Parts) -> Status:
    """By the parts alone."""
    manifest = parts.manifest
    total = sum(manifest.targets.values())
    missing = sum(
        stop - start
        for point, target in manifest.targets.items()
        for start, stop in parts.coverage.missing(point, 0, target)
    )
    is_cap = bool(missing and manifest.definition["until"])
    failed = sum(itertools.starmap(parts.failed.count, manifest.targets.items())) if parts.failed else 0
    state = "unfinished" if missing else "finished"
    return Status(manifest.definition["name"], state, total - missing, total, is_cap, failed=failed)
