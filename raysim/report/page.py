"""Gather what the page shows. The template escapes all of it, so users' text stays text."""

import base64
from collections import Counter
from collections.abc import Iterator, Sequence
from importlib.resources import files
from typing import Any

import jinja2
import pandas as pd

from raysim.analysis.display import shown
from raysim.analysis.measures import Measure, Proportion, Quantile
from raysim.analysis.summary import FAILURES
from raysim.analysis.view import ResultsView
from raysim.engine.fingerprints.fingerprint import fingerprint
from raysim.files.export import csv_text
from raysim.plots.style import images, paper_style
from raysim.plots.sweep import figures_of
from raysim.report.tables import cells_of, listed_values
from raysim.store.code import is_hash

MAX_TABLE_ROWS, MAX_VALUES = 2000, 24
_PIXELS_AN_INCH = 110


def report_page(sweeps: Sequence[ResultsView]) -> str:
    """Figures, tables and provenance, in a page that loads nothing and runs no script."""
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    template = environment.from_string(files(__package__).joinpath("page.html").read_text(encoding="utf-8"))
    return template.render(sections=[_section(results) for results in sweeps])


def _section(results: ResultsView) -> dict[str, Any]:
    manifest, summary = results.manifest, results.summary()
    titles, count = manifest.definition["titles"], results.parts.coverage.count
    section = {
        "name": manifest.definition["name"],
        "points": len(summary),
        "rows": int(summary["realizations"].sum()),
        "missing": sum(max(0, target - count(point)) for point, target in manifest.targets.items()),
        "failures": results.failed and results.failure_note(),
        "provenance": list(_provenance(results)),
    }
    if not section["rows"]:
        return section
    return section | {
        "figures": _figures(results),
        "parameters": [
            (name, titles.get(name, ""), listed_values(summary[name], MAX_VALUES))
            for name in (*manifest.parameters, "realizations")
        ],
        "table": _table(results, summary),
        "csv": _data_address("text/csv;charset=utf-8", csv_text(summary).encode()),
        "measures": [
            (name, titles.get(name, ""), _method(measure)) for name, measure in results.measures.items()
        ],
    }


def _figures(results: ResultsView) -> list[dict[str, Any]]:
    drawn = []
    with paper_style():
        for name, figure in figures_of(results):
            image = images(figure, ["png"], dpi=2 * _PIXELS_AN_INCH)["png"]
            width = round(figure.get_figwidth() * _PIXELS_AN_INCH)
            drawn.append({"name": name, "address": _data_address("image/png", image), "width": width})
    return drawn


def _table(results: ResultsView, summary: pd.DataFrame) -> dict[str, Any]:
    """The parameters that vary, and each measure as a value and an interval."""
    naming = [*results.manifest.parameters, "realizations", *[FAILURES] * bool(results.failed)]
    head, columns = summary.head(MAX_TABLE_ROWS), {}
    for name in naming:
        if summary[name].nunique(dropna=False) > 1:
            columns[name] = [(shown(value), "") for value in head[name]]
    for name in results.measures:
        columns[name] = [cell.partition(" ")[::2] for cell in cells_of(head, name, results)]
        if f"{name}_missing" in head and name not in results.lists:
            columns[f"{name}_missing"] = [(str(value), "") for value in head[f"{name}_missing"]]
    return {"header": list(columns), "rows": list(zip(*columns.values(), strict=True)), "shown": len(head)}


def _method(measure: Measure) -> str:
    if isinstance(measure, Quantile):
        return f"the {measure.level:g}-quantile of {measure.column}, between two order statistics"
    if isinstance(measure, Proportion):
        return f"the mean of {measure.column}, with Wilson's interval"
    unbounded = measure.lowest is None and measure.highest is None
    return (
        f"the mean of {measure.column}, with Student's interval" + " (Wilson's if all are 0 or 1)" * unbounded
    )


def _provenance(results: ResultsView) -> Iterator[tuple[str, str]]:
    manifest = results.manifest
    yield "Experiment", manifest.experiment
    yield "Seed", str(manifest.seed)
    yield "Begun", manifest.created
    if until := manifest.definition["until"]:
        rule = ", ".join(f"{name} {value}" for name, value in until.items())
        yield "Stopping rule", f"{rule}; at most {manifest.definition['realizations']:,} realizations"
    if manifest.unrepeatable:
        yield "Outputs that cannot repeat", ", ".join(manifest.unrepeatable)
    rows = Counter[str]()
    for footer in results.parts.footers.values():
        rows[footer.study.code if footer.study else ""] += footer.rows
    for code in manifest.code:
        yield f"Code {code.id}", f"{rows[code.id]:,} rows, since {code.since}. {code.note}"
    for key, names in manifest.fingerprints().items():
        declared = [f"{name} {text}" for name, text in names.items() if text and not is_hash(text)]
        digest = [fingerprint(names)] * any(map(is_hash, names.values()))
        yield f"Fingerprint of {key or 'the code'}", ", ".join(declared + digest)
    for versions in manifest.versions:
        yield "Versions", ", ".join(f"{package} {version}" for package, version in versions.items())


def _data_address(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
