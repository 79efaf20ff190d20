"""The record of which code made a folder's rows."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime

EXPERIMENT = ""
"""The key of the experiment's own fingerprint. That of a parameter's value is "PARAMETER VALUE"."""
FORMAT_1 = "all of it, as format 1 hashed it"
"""The one name in a fingerprint of format 1. No later hash can be compared with it."""
FIRST_VERSION = "version 1"

Names = dict[str, str]
"""For each function, class or value, by the name that a message gives it: "#" and a hash, or a version."""


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


@dataclass(kw_only=True)
class Code:
    """One state of a study's code and inputs. Each part carries the `id` of the one that made it."""

    id: str = ""
    since: str = field(default_factory=now)
    note: str = ""
    """Why its rows were allowed to join the earlier ones."""
    packages: dict[str, str] = field(default_factory=dict)
    fingerprints: dict[str, Names]
    files: Names = field(default_factory=dict)
    """The files that the experiment has been seen to read."""
    hints: Names = field(default_factory=dict)
    """What may or may not matter, such as environment variables. It only explains why a row differs."""
    clocks: list[str] = field(default_factory=list)
    """The names whose value was read off a clock, and so differs in every run."""
    workers_agree: bool = False
    """Whether Ray's workers have been seen to make the rows that the driver makes."""
    withdrawn: list[int] = field(default_factory=list)
    """The points whose rows by this code were set aside, and never count again."""
    unmarked: list[str] | None = field(default_factory=list)
    """Its parts of format 1, which carry no id. None stands for all that the folder has."""


def split_key(key: str, parameters: Collection[str]) -> tuple[str, str]:
    """The parameter and the value in the key of a fingerprint. Either may hold spaces."""
    name = max((name for name in parameters if key.startswith(f"{name} ")), key=len)
    return name, key.removeprefix(f"{name} ")


def is_hash(text: str) -> bool:
    return text.startswith("#")


def changed_names(
    then: Mapping[str, str], current: Mapping[str, str], ignored: Collection[str] = ()
) -> list[str]:
    """Those that differ. An edit that brings in a new name also changes an old one, which says more."""
    if FORMAT_1 in then and FORMAT_1 not in current:
        declared = {name: text for name, text in current.items() if not is_hash(text) or name in then}
        return [name for name, text in declared.items() if then.get(name, FIRST_VERSION) != text]
    differing = [
        name for name in {**then, **current} if then.get(name) != current.get(name) and name not in ignored
    ]
    return [name for name in differing if name in then and name in current] or differing
