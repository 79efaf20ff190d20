"""Values that an experiment changes as it runs, such as a cache or a scratch array. They are not its code."""

from collections.abc import Collection
from typing import Any

from raysim.engine.definition.reading import Reading
from raysim.engine.fingerprints.contents import PLAIN
from raysim.store.code import changed_names
from raysim.store.manifest import Manifest

_seen: dict[int, Any] = {}
"""Those that this process has met. A cache that one sweep has filled looks like a constant to the next."""


def note_scratch(before: Reading, after: Reading | None, manifest: Manifest) -> None:
    """Record the values that differ between two readings, with rows made in between."""
    for key, names in before.fingerprints.items() if after else ():
        assert after
        for name in changed_names(names, after.fingerprints.get(key, names), manifest.scratch):
            if not name.startswith(("the function ", "the class ")):
                manifest.scratch.append(name)
    for name in manifest.scratch:
        if type(value := before.values.get(name)) not in PLAIN:
            _seen[id(value)] = value


def known_scratch(reading: Reading, apart_from: Collection[str]) -> list[str]:
    return [name for name, value in reading.values.items() if id(value) in _seen and name not in apart_from]
