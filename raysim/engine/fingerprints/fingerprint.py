"""A hash for each function, class and value that some code reaches, so that a change can be named.

A user's function is followed into its defaults, its closure and the globals that it uses. raysim's code and
the libraries' count by name alone. Whatever this misses is left to the test on stored rows.
"""

import hashlib
import math
import os
from collections import Counter, deque
from collections.abc import Collection, Iterator, Sequence
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from estimators.seeds.generators import generator_state, is_generator
from raysim.cluster.ownership import OWN_PACKAGES, is_users_definition, is_users_file, is_users_module
from raysim.engine.fingerprints.bytecode import reached_by, steps_of, words_in
from raysim.engine.fingerprints.clocks import is_clock_reading
from raysim.engine.fingerprints.contents import PLAIN, parts_of

_BOOKKEEPING = ("__module__", "__doc__", "__dict__", "__weakref__", "__firstlineno__", "__slotnames__")
_BOOKKEEPING_PREFIXES = ("_abc_", "__annotat", "__dataclass_", "__wrapped__", "__signature__")
_PRESENTATION = ("measures", "charts", "titles")
"""Of an experiment's class. They change no row."""
_GLANCE = 200


class _Named(NamedTuple):
    """A value that gets a hash of its own. `home` is the folder of the code that reached it."""

    name: str
    value: Any
    home: str = ""


def fingerprint(value: Any) -> str:
    """One hash, which is the same in every process for the same code and data."""
    return Fingerprint(value).text


class Fingerprint:
    """`names` has the hashes. The rest is what else was found on the way."""

    def __init__(self, value: Any, name: str = "the value", limit: float = math.inf) -> None:
        self.names: dict[str, str] = {}
        self.values: dict[str, Any] = {}
        """What each name stands for."""
        self.hints: dict[str, str] = {}
        """The hashes of the globals and environment variables that its strings mention."""
        self.clocks: set[str] = set()
        """The names whose value is a time that this process has read off a clock."""
        self.generators: list[tuple[str, Any]] = []
        self.modules: set[str] = set()
        """The installed ones that it uses."""
        self.is_whole = True
        """False if some part could not be looked into, so that unequal values may hash alike."""
        self.is_ours = True
        """Whether all the code in it is raysim's own."""
        self._left, self._is_glance = limit, limit < math.inf
        self._waiting: deque[_Named] = deque()
        self._known: dict[Any, _Named] = {}
        self._namesakes: Counter[str] = Counter()
        self._glances: dict[int, tuple[str, Any]] = {}
        self._refer_to(_Named(name, value))
        while self._waiting:
            named = self._waiting.popleft()
            self.names[named.name] = f"#{self._hash(named)}"
            self.values[named.name] = named.value
            if is_clock_reading(named.value):
                self.clocks.add(named.name)
        self.text = hashlib.sha256(repr(list(self.names.values())).encode()).hexdigest()[:16]

    def _refer_to(self, named: _Named) -> str:
        """Its name, numbered if another has that already. A user's function or class goes by its own."""
        name, value = named.name, named.value
        key = (name, id(value))
        if _is_read(value):
            role = "class" if isinstance(value, type) else "function"
            name, key = f"the {role} {value.__qualname__.rpartition('<locals>.')[2]}", ("", id(value))
        if key not in self._known:
            self._namesakes[name] += 1
            number = self._namesakes[name]
            self._known[key] = named._replace(name=name if number == 1 else f"{name} ({number})")
            self._waiting.append(self._known[key])
        return self._known[key].name

    def _hash(self, named: _Named) -> str:
        digest, waiting = hashlib.sha256(), [named.value]
        visited: dict[int, tuple[int, Any]] = {}  # holding an object keeps its id from being reused
        while waiting and self._left > 0:
            value, self._left = waiting.pop(), self._left - 1
            kind = type(value)
            if kind in PLAIN:
                word = repr(value).replace(named.home, ".") if named.home else repr(value)
            elif id(value) in visited:
                word = f"again {visited[id(value)][0]}"
            elif kind is _Named or (value is not named.value and _is_read(value)):
                word = self._refer_to(value if kind is _Named else _Named("", value))
            else:
                if not issubclass(kind, tuple | frozenset | bytes | np.dtype | np.generic):
                    visited[id(value)] = len(visited), value  # whether equal constants are shared is chance
                parts = self._parts(value, named)
                word = f"{len(parts)} parts"
                waiting += reversed(parts)
            digest.update(f"{word};".encode(errors="backslashreplace"))
        return digest.hexdigest()[:16]

    def _parts(self, value: Any, within: _Named) -> Sequence[Any]:
        kind = type(value)
        if kind in (set, frozenset):
            return ["set", self._in_order(value)]
        if kind is CodeType:
            return steps_of(value)
        if issubclass(kind, ModuleType):
            if not is_users_module(value):
                return [value.__name__]
            return [value.__name__, *_members(value.__name__, value, within.home, dunder=False)]
        if issubclass(kind, type | FunctionType):
            return self._definition(value)
        if is_generator(value):
            self.generators.append((within.name, value))
            return [kind, generator_state(value)]
        if (parts := parts_of(value)) is None:
            self.is_whole = False
        return parts or [kind]

    def _definition(self, value: Any) -> Sequence[Any]:
        module = str(value.__module__)
        is_own = module.partition(".")[0] in OWN_PACKAGES
        self.is_ours &= is_own or module == "copyreg"
        if not _is_read(value):
            if not is_users_definition(value):
                self.modules.add(module)
            if isinstance(value, type) or ("<" not in value.__qualname__ and not is_users_definition(value)):
                return [value.__qualname__] if is_own else [module, value.__qualname__]
            # A library's decorator counts by what it encloses and not by its code.
            enclosed = [cell.cell_contents for cell in value.__closure__ or () if cell != CellType()]
            return [value.__code__.co_qualname, value.__defaults__, enclosed]
        if isinstance(value, type):
            return [value.__name__, value.__bases__, *_members(value.__name__, value, "")]
        home = os.path.dirname(value.__code__.co_filename)
        home = home if os.path.isabs(home) and home != os.path.dirname(home) else ""
        defaults = [value.__defaults__, value.__kwdefaults__]
        reached = [_Named(f"the value {name}", item, home) for name, item in reached_by(value)]
        if not self._is_glance:
            self._note_hints(value)
        return [
            value.__code__,
            _Named(f"a default of {value.__name__}", defaults, home) if any(defaults) else None,
            *_members(value.__name__, value, home),
            *reached,
        ]

    def _note_hints(self, function: FunctionType) -> None:
        """A variable's hash is too short to give a secret away."""
        for word in sorted(words_in(function)):
            if word in function.__globals__ and not word.startswith("__"):
                self.hints[f"the value {word}"] = f"#{self._glance(function.__globals__[word])}"
            if word in os.environ:
                self.hints[f"the environment variable {word}"] = f"#{fingerprint(os.environ[word])[:3]}"

    def _in_order(self, members: Collection[Any]) -> list[Any]:
        """A set's own order differs between processes. A glance at each member gives one that does not."""
        if self._is_glance and not set(map(type, members)) <= PLAIN:
            return [len(members)]
        return sorted(
            members, key=lambda member: repr(member) if type(member) in PLAIN else self._glance(member)
        )

    def _glance(self, value: Any) -> str:
        if id(value) not in self._glances:
            self._glances[id(value)] = Fingerprint(value, limit=_GLANCE).text, value
        return self._glances[id(value)][0]


def _is_read(value: Any) -> bool:
    """Whether it is a function or a class whose own code counts."""
    if type(value) is FunctionType:
        is_local = "<" in value.__qualname__
        return is_users_file(value.__code__.co_filename) and (is_local or is_users_definition(value))
    return issubclass(type(value), type) and is_users_definition(value)


def _members(owner: str, value: Any, home: str, *, dunder: bool = True) -> Iterator[Any]:
    is_experiment = isinstance(value, type) and any(
        (base.__name__, base.__module__.partition(".")[0]) == ("Experiment", "raysim")
        for base in value.__mro__
    )
    for name, member in sorted(vars(value).items()):
        is_bookkeeping = name in _BOOKKEEPING or name.startswith(_BOOKKEEPING_PREFIXES if dunder else "__")
        if not is_bookkeeping and not (is_experiment and name in _PRESENTATION):
            yield from (name, _Named(f"the value {owner}.{name}", member, home))
