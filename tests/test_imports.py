"""The import rules of docs/architecture.md."""

import ast
import graphlib
from collections import defaultdict
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
RUMOURS = ("raysim.experiments", "raysim.spreading", "raysim.networks", "raysim.hidden", "igraph")
SCIENCE = ("estimators.source", "estimators.process", "estimators.hidden", "estimators.placement")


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
        ("raysim", None, ("sweeps", "tests", "benchmarks", "unittest")),
        ("raysim", "cluster", ("ray",)),
        ("sweeps", None, ("ray",)),
        ("raysim/engine", None, (*RUMOURS, *SCIENCE, "raysim.plots", "raysim.files", "raysim.report")),
        ("raysim/analysis", None, (*RUMOURS, *SCIENCE, "raysim.engine", "raysim.cluster")),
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


def circle_among(imports):
    """A circle among any folder's modules and subfolders, or None. `imports` has pairs of dotted names."""
    needs = defaultdict(set)
    for importer, imported in imports:
        ours, theirs = importer.split("."), imported.split(".")
        parting = next(
            (at for at, pair in enumerate(zip(ours, theirs, strict=False), 1) if len(set(pair)) > 1), 0
        )
        if parting:
            needs[".".join(ours[:parting])].add(".".join(theirs[:parting]))
    try:
        graphlib.TopologicalSorter(needs).prepare()
    except graphlib.CycleError as error:
        return error.args[1]


def test_no_imports_run_in_a_circle_even_inside_functions_or_for_types():
    paths = [
        path for package in ("raysim", "estimators", "sweeps") for path in (ROOT / package).rglob("*.py")
    ]
    modules = {path: ".".join(path.relative_to(ROOT).with_suffix("").parts) for path in paths}
    assert (
        circle_among((module, name) for path, module in modules.items() for name in imports_of(path)) is None
    )


def test_a_circle_between_two_folders_is_found():
    assert set(circle_among([("p.a.x", "p.b.y.name"), ("p.b.z", "p.a.w.name")])) == {"p.a", "p.b"}
