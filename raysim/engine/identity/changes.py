"""What has changed since a folder's rows were made, and how to tell the user."""

import shlex
from collections.abc import Sequence, Set

from estimators.names import listed
from raysim.engine.definition.reading import MODULE, Reading
from raysim.engine.fingerprints.files import file_hash
from raysim.store.agreement import Difference
from raysim.store.code import EXPERIMENT, FIRST_VERSION, FORMAT_1, Code, changed_names, is_hash, split_key
from raysim.store.columns import ERROR, describe_point
from raysim.store.manifest import package_versions
from raysim.store.parts import Parts

_ACCEPT = "pass --accept-changes (accept_changes=True) to go on if stored rows come out the same"


class Changes:
    """`withdrawn` are the points whose rows are to be made again.

    `has_options` is whether the user's command has --accept-changes and --redo to advise.
    """

    def __init__(self, reading: Reading, parts: Parts, withdrawn: Set[int], *, has_options: bool) -> None:
        self._reading, self._folder, self._has_options = reading, parts.folder, has_options
        self._manifest = manifest = parts.manifest
        self._known = manifest.fingerprints()
        self._latest = latest = (manifest.code or [Code(fingerprints={})])[-1]
        self.kept = {
            point
            for point in manifest.points.keys() - withdrawn
            if parts.coverage.count(point) > parts.failed.count(point)
        }
        """The points that have results to keep."""
        ignored = {*manifest.scratch, *reading.clocks}
        self.code = {
            key: names
            for key, current in reading.fingerprints.items()
            if key in self._known and (names := changed_names(self._known[key], current, ignored))
        }
        """The names that have changed, of the experiment and of each input."""
        if manifest.experiment != reading.experiment:
            self.code.setdefault(EXPERIMENT, ["the name of the experiment"])
        self.blocking = {key: names for key, names in self.code.items() if self.points_with(key)}
        """Those of them that some kept rows were made with."""
        self.file_hashes = {path: file_hash(path) or text for path, text in latest.files.items()}
        self.files = [path for path, text in self.file_hashes.items() if text != latest.files[path]]
        self.is_format_1 = any(FORMAT_1 in self._known.get(key, ()) for key in reading.fingerprints)
        """Whether some of what made the rows is on record only by a hash that cannot be compared."""
        self.is_upgraded = self.is_format_1 or (bool(manifest.code) and latest.packages != package_versions())
        self.has_new_inputs = not reading.fingerprints.keys() <= self._known.keys()

    @property
    def has_suspects(self) -> bool:
        """Whether a file, a value or an environment variable that the code names has changed."""
        vague = self._reading.clocks
        return bool(self.files) or any(
            not name.startswith(MODULE) and name not in vague for name in self.suspects()
        )

    def names(self) -> list[str]:
        """Of all that is known to have changed."""
        in_code = dict.fromkeys(name for names in self.blocking.values() for name in names)
        return [*in_code, *(f"the file {path}" for path in self.files)]

    def points_with(self, key: str) -> Set[int]:
        """The kept points that depend on the experiment, or on this input."""
        if key == EXPERIMENT:
            return self.kept
        name, value = split_key(key, self._manifest.parameters)
        position = self._manifest.parameters.index(name)
        return {point for point in self.kept if str(self._manifest.points[point][position]) == value}

    def refusal(self) -> str:
        """For changes that the user has not accepted."""
        if not self.blocking:
            return self._with_mends(
                f"{self._folder} was made with other content in {listed(self.names())}", _ACCEPT
            )
        key = next(iter(self.blocking))
        made = f"{self._folder} was made with {self._described(key)}"
        return self._with_mends(made, _ACCEPT, *self._redo([key]))

    def refusal_for(self, differences: Sequence[Difference], tried: Set[int]) -> str:
        """For rows that came out otherwise, among those of the points that were `tried`."""
        first, manifest = differences[0], self._manifest
        values = manifest.points[first.points[0]]
        then, now = first.values()
        found = f"now fails with {first.now}" if first.output == ERROR else f"now gives {now} and not {then}"
        labelled = [
            f"{name} {value}"
            for name, value in zip(manifest.parameters, values, strict=True)
            if name in manifest.definition["labels"] and not tried <= self.points_with(f"{name} {value}")
        ]
        differing = {point for one in differences for point in one.points}
        mends = self._redo([key for key in (*self.blocking, *labelled) if differing <= self.points_with(key)])
        if not self.names() and first.output != ERROR:
            mends.append(f"give the sweep unrepeatable=[{first.output!r}] if that is not meant to repeat")
        point = describe_point(manifest.parameters, values, manifest.unset())
        place = f"realization {first.realizations[0]} of {point}"
        return self._with_mends(f"in {self._folder}, {place} {found}, so {self._cause()}", *mends)

    def _cause(self) -> str:
        if self.names():
            return _have_changed(self.names())
        if suspects := self.suspects():
            return f"something has changed, perhaps {listed(suspects)}"
        if self.is_upgraded:
            return "its code, its data or a library has changed"
        return "something that it uses has changed, such as a file, a library or an environment variable"

    def suspects(self) -> list[str]:
        """The hints that differ. A module is one only if nothing narrower is."""
        then, now = self._latest.hints, self._reading.hints
        differing = [name for name in {**then, **now} if then.get(name) != now.get(name)]
        modules = [name for name in differing if name.startswith(MODULE)]
        narrow = [name for name in differing if name not in modules and name not in self._reading.clocks]
        return narrow or [name for name in differing if name in then and name in now]

    def _described(self, key: str) -> str:
        experiment = self._reading.experiment
        names, then, now = self.blocking[key], self._known[key], self._reading.fingerprints[key]
        if key == EXPERIMENT and self._manifest.experiment != experiment:
            return f"the experiment {self._manifest.experiment}, not {experiment}"
        for name in (name for name in names if name in self._reading.declared):
            old = then.get(name, FIRST_VERSION)
            return f"other {name}" if is_hash(old) else f"{name} {old}, not {now[name]}"
        what = f"code for the experiment {experiment}" if key == EXPERIMENT else f"content or code for {key}"
        if key != EXPERIMENT and any(other.endswith(" (2)") for other in self._reading.fingerprints):
            what += " (values of one name are numbered in their order)"
        old, new = (
            packages["python"].rpartition(".")[0] for packages in (self._latest.packages, package_versions())
        )
        python = f", as all code does from Python {old} to {new}" if old != new else ""
        return f"other {what}" if names == [f"the {key}"] else f"other {what}: {_have_changed(names)}{python}"

    def _with_mends(self, fault: str, *mends: str) -> str:
        return "; or ".join(
            [f"{fault}; change that back, or choose another folder", *mends * self._has_options]
        )

    def _redo(self, keys: Sequence[str]) -> list[str]:
        """The advice for the first of these that only some of the rows depend on."""
        settings = [
            "=".join(split_key(key, self._manifest.parameters))
            for key in keys
            if self.points_with(key) != self.kept
        ]
        return [
            f"pass --redo {shlex.quote(one)} to set those rows aside and make them again"
            for one in settings[:1]
        ]


def _have_changed(names: Sequence[str]) -> str:
    return f"{listed(names)} {'has' if len(names) == 1 else 'have'} changed"
