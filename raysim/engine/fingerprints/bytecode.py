"""What a user's function does, and what it reaches outside itself, read from its bytecode.

Source would not do: a notebook has none to show, and a file may have been edited since it was imported.
"""

import argparse
import dis
import importlib.util
import itertools
import re
from bisect import bisect_left
from collections.abc import Iterator
from types import CellType, CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

from raysim.cluster.ownership import OWN_PACKAGES, is_users_module

# These come and go with docstrings, and with whether a name was imported in the same file or cell.
_IDLE = ("NOP", "PUSH_NULL", "EXTENDED_ARG")
_ATTRIBUTE = ("LOAD_ATTR", "LOAD_METHOD")
_VARIABLE = ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_DEREF")


def steps_of(code: CodeType) -> list[Any]:
    """The arguments' names, and each instruction with its operand. Lines and locals' names play no part."""
    steps = _steps(code)
    offsets = [step.offset for step in steps]
    listed: list[Any] = list(code.co_varnames[: code.co_argcount + code.co_kwonlyargcount])
    for step in steps:
        listed.append("LOAD_ATTR" if step.opname in _ATTRIBUTE else step.opname)
        if step.opcode in dis.hasconst:
            listed.append(code.co_consts[step.arg or 0])
        elif step.opcode in dis.hasjrel:
            listed.append(bisect_left(offsets, step.argval))
        else:
            listed.append(step.arg if step.opcode in (*dis.haslocal, *dis.hasfree) else step.argval)
    for handler in dis.Bytecode(code).exception_entries:  # type: ignore[attr-defined]
        listed += [bisect_left(offsets, offset) for offset in handler[:3]]
    return listed


def reached_by(function: FunctionType) -> Iterator[tuple[str, Any]]:
    """The globals, enclosed variables and imports that it uses; of a module, the members that it names."""
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    enclosed = {name: cell.cell_contents for name, cell in cells if cell != CellType()}
    for steps in map(_steps, _with_nested(function.__code__)):
        for position, step in enumerate(steps):
            scope = enclosed if step.opname == "LOAD_DEREF" else function.__globals__
            if step.opname in _VARIABLE and step.argval in scope:
                following = itertools.takewhile(
                    lambda later: later.opname in _ATTRIBUTE, steps[position + 1 : position + 9]
                )
                yield _member(step.argval, scope[step.argval], [later.argval for later in following])
            elif step.opname == "IMPORT_NAME":
                level, members = steps[position - 2].argval, steps[position - 1].argval
                yield from _imported(function, "." * level + step.argval, members)


def words_in(function: FunctionType) -> set[str]:
    """Those of its strings, which may name a global or an environment variable."""
    return {
        word
        for code in _with_nested(function.__code__)
        for constant in code.co_consts
        if isinstance(constant, str) and constant is not function.__doc__
        for word in re.findall(r"\w+", constant)
    }


def _steps(code: CodeType) -> list[dis.Instruction]:
    return [step for step in dis.get_instructions(code) if step.opname not in _IDLE]


def _with_nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_nested(constant)


def _member(name: str, value: Any, attributes: list[str]) -> tuple[str, Any]:
    """Follow `a.b.c` as far as it leads through namespaces that are not a library's."""
    for attribute in attributes:
        if not (issubclass(type(value), argparse.Namespace | SimpleNamespace) or _is_followed(value)):
            break
        name, value = f"{name}.{attribute}", getattr(value, attribute, None)
    return name, value


def _imported(
    function: FunctionType, name: str, members: tuple[str, ...] | None
) -> Iterator[tuple[str, Any]]:
    try:
        name = importlib.util.resolve_name(name, function.__globals__.get("__package__"))
        module = __import__(name, fromlist=members or ["__name__"])
    except (ImportError, ValueError):
        return
    if not _is_followed(module):
        yield name, module
        return
    named = members or sorted(
        {member for code in _with_nested(function.__code__) for member in code.co_names}
    )
    yield from ((f"{name}.{member}", getattr(module, member)) for member in named if hasattr(module, member))


def _is_followed(value: Any) -> bool:
    return issubclass(type(value), ModuleType) and (
        is_users_module(value) or value.__name__.partition(".")[0] in OWN_PACKAGES
    )
