"""The import rule of docs/architecture.md."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
RUMOURS = ("raysim.experiments", "raysim.spreading", "raysim.networks", "raysim.hidden", "igraph")
SCIENCE = ("estimators.source", "estimators.rumour", "estimators.hidden", "estimators.placement")


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import, which fingerprints do not follow"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize(
    ("folder", "exempt", "forbidden"),
    [
        ("estimators", None, ("raysim", "sweeps", "ray", "matplotlib", "pyarrow")),
        ("raysim", None, ("sweeps", "tests", "benchmarks")),
        ("raysim", "cluster", ("ray",)),
        ("sweeps", None, ("ray",)),
        ("raysim/engine", None, RUMOURS + SCIENCE),
        ("raysim/store", None, (*RUMOURS, *SCIENCE, "raysim.engine", "raysim.cluster")),
        ("raysim/cluster", None, (*RUMOURS, *SCIENCE, "raysim.engine")),
        ("tests/naive", None, ("raysim", "estimators")),
    ],
)
def test_imports_run_one_way(folder, exempt, forbidden):
    paths = [path for path in (ROOT / folder).rglob("*.py") if path.parent.name != exempt]
    assert paths
    prefixes = tuple(f"{name}." for name in forbidden)
    found = [
        (path.name, name) for path in paths for name in imports_of(path) if f"{name}.".startswith(prefixes)
    ]
    assert found == []
