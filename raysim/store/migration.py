"""The manifest of an earlier format, as the present one. Parts need no migration."""

import hashlib
from typing import Any

from raysim.store.code import EXPERIMENT, FORMAT_1

_BOOTSTRAP_DATA = "people, features, times, step or end"


def from_format_1(stored: dict[str, Any]) -> dict[str, Any]:
    """Format 1 had one hash for the experiment and one for each named value, and its parts had no mark."""
    definition, hashes = stored["definition"], {EXPERIMENT: stored.pop("code"), **stored.pop("inputs")}
    fingerprints = {
        f"{name} {values[position]}": {FORMAT_1: ""}  # a locator, say, which then had its first version
        for position, name in enumerate(stored["parameters"])
        if name in definition["labels"]
        for values in stored["points"].values()
    }
    fingerprints |= {key: {FORMAT_1: f"#{found[0]}"} for key, found in hashes.items()}
    if study := definition.pop("study", None):
        fingerprints[EXPERIMENT] |= {_BOOTSTRAP_DATA: f"#{study.pop('data')}"} | {
            name: value.replace("None", "by default") for name, value in study.items()
        }
    code = {
        "id": hashlib.sha256(repr([stored["created"], stored["seed"], hashes]).encode()).hexdigest()[:16],
        "since": stored["created"],
        "note": "Written in format 1.",
        "packages": stored["versions"][-1],
        "fingerprints": fingerprints,
        "unmarked": None,
    }
    definition |= {"is_listed": False, "records_failures": False}
    return stored | {"format": 2, "first_format": 1, "code": [code]}
