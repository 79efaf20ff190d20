"""Hashes of raysim's own modules, so that rows made by another version are never taken for this one's."""

import ast
import functools
import hashlib
from pathlib import Path

import raysim
from raysim.cluster.shipping import OWN_PACKAGES

# How results are read, summarized or drawn does not change a row.
_APART = ("raysim.files", "raysim.plots", "raysim.store", "raysim.engine.measures", "raysim.engine.charts")


@functools.cache
def source_hash(module: str) -> str:
    """Of a module and all of ours that it imports. Comments, docstrings and layout do not count."""
    return hashlib.sha256(
        repr([_words(name) for name in sorted(modules_used_by(module))]).encode()
    ).hexdigest()


def modules_used_by(module: str) -> set[str]:
    found, waiting = set(), [module]
    while waiting:
        name = waiting.pop()
        if name not in found and _nodes(name):
            found.add(name)
            waiting += _imports(name)
    return found


@functools.cache
def _nodes(module: str) -> list[ast.AST]:
    path = Path(raysim.__file__).parent.parent.joinpath(*module.split(".")).with_suffix(".py")
    return list(ast.walk(ast.parse(path.read_bytes()))) if path.is_file() else []


def _imports(module: str) -> list[str]:
    named = []
    for node in _nodes(module):
        if isinstance(node, ast.ImportFrom) and (node.module or "").partition(".")[0] in OWN_PACKAGES:
            named += [str(node.module), *(f"{node.module}.{alias.name}" for alias in node.names)]
    return [name for name in named if not name.startswith(_APART)]


@functools.cache
def _words(module: str) -> str:
    """Unlike ast.dump, this is the same in every version of Python."""
    words = []
    for node in _nodes(module):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            node.value.value = None  # a docstring
        fields = [item for _, item in ast.iter_fields(node) if item is not None and item != []]
        plain = [len(item) if isinstance(item, list) else item for item in fields]
        words.append((type(node).__name__, [item for item in plain if not isinstance(item, ast.AST)]))
    return hashlib.sha256(repr(words).encode()).hexdigest()
