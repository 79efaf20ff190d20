"""What a user's function does, and what it reaches outside itself, read from its bytecode.

Source would not do: a notebook has none to show, and a file may have been edited since it was imported.
"""

import argparse
import dis
import importlib
import importlib.util
import itertools
from bisect import bisect_left
from collections.abc import Iterator
from types import CellType, CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

from raysim.cluster.shipping import OWN_PACKAGES, is_users_module

# These come and go with docstrings, and with whether a name was imported in the same file or cell.
_IDLE = ("NOP", "PUSH_NULL", "EXTENDED_ARG")
_ATTRIBUTE = ("LOAD_ATTR", "LOAD_METHOD")
_VARIABLE = ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_DEREF")


def steps_of(code: CodeType) -> list[Any]:
    """The arguments' names, and each instruction with its operand. Line numbers play no part."""
    steps = _steps(code)
    offsets = [step.offset for step in steps]
    listed: list[Any] = list(code.co_varnames[: code.co_argcount + code.co_kwonlyargcount])
    for step in steps:
        operand = code.co_consts[step.arg or 0] if step.opcode in dis.hasconst else step.argval
        listed.append("LOAD_ATTR" if step.opname in _ATTRIBUTE else step.opname)
        listed.append(bisect_left(offsets, operand) if step.opcode in dis.hasjrel else operand)
    for handler in dis.Bytecode(code).exception_entries:  # type: ignore[attr-defined]
        listed += [bisect_left(offsets, offset) for offset in handler[:3]]
    return listed


def reached_by(function: FunctionType) -> Iterator[Any]:
    """The globals, enclosed variables and imports that it uses; of a module, the members that it names."""
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    enclosed = {name: cell.cell_contents for name, cell in cells if cell != CellType()}
    for steps in map(_steps, _with_nested(function.__code__)):
        for position, step in enumerate(steps):
            if step.opname in _VARIABLE:
                following = itertools.takewhile(
                    lambda later: later.opname in _ATTRIBUTE, steps[position + 1 : position + 9]
                )
                scope = enclosed if step.opname == "LOAD_DEREF" else function.__globals__
                yield _member(scope.get(step.argval), [later.argval for later in following])
                if step.argval in ("globals", "eval"):  # any definition may be picked by its name
                    yield {
                        name: value for name, value in scope.items() if isinstance(value, type | FunctionType)
                    }
            elif step.opname == "IMPORT_NAME":
                level, members = steps[position - 2].argval, steps[position - 1].argval
                yield from _imported(function, "." * level + step.argval, members)


def _steps(code: CodeType) -> list[dis.Instruction]:
    return [step for step in dis.get_instructions(code) if step.opname not in _IDLE]


def _with_nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_nested(constant)


def _member(value: Any, names: list[str]) -> Any:
    """Follow `a.b.c` as far as it leads through namespaces that are not a library's."""
    for name in names:
        if not (isinstance(value, argparse.Namespace | SimpleNamespace) or _is_followed(value)):
            break
        value = getattr(value, name, None)
    return value


def _imported(function: FunctionType, name: str, members: tuple[str, ...] | None) -> Iterator[Any]:
    try:
        name = importlib.util.resolve_name(name, function.__globals__.get("__package__"))
        module = __import__(name, fromlist=members or ["__name__"])
    except (ImportError, ValueError):
        return
    if _is_followed(module) and members:
        yield from (getattr(module, member, None) for member in members)
    elif name in OWN_PACKAGES:
        named = {member for code in _with_nested(function.__code__) for member in code.co_names}
        yield from (getattr(module, member) for member in module.__all__ if member in named)
    else:
        yield module


def _is_followed(value: Any) -> bool:
    return isinstance(value, ModuleType) and (
        is_users_module(value) or value.__name__.partition(".")[0] in OWN_PACKAGES
    )
