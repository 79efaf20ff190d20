"""What a folder's rows call a value that a user gives as an object."""

from typing import Any

from estimators.errors import InputError
from estimators.names import name_of
from raysim.engine.definition.points import as_python
from raysim.engine.fingerprints.fingerprint import Fingerprint
from raysim.store.columns import is_plain
from raysim.store.manifest import Manifest


def as_stored(manifest: Manifest, name: str, value: Any) -> Any:
    """What the rows call a value. An object is known by its content first: all lambdas have one name."""
    value = as_python(value)
    if is_plain(value):
        return value
    known, content = manifest.fingerprints(), list(Fingerprint(value).names.values())
    for key, names in known.items():
        if key.startswith(f"{name} ") and content == list(names.values()):
            return key.removeprefix(f"{name} ")
    called = name_of(value, as_in_format_1=manifest.first_format == 1)
    if f"{name} {called} (2)" in known:
        raise InputError(f"several values of {name} are called {called}; name one as the summary does")
    return called
