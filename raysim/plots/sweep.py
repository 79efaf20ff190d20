"""The figures of any sweep."""

import dataclasses
import itertools
import logging
import re
from collections.abc import Iterator, Sequence

import pandas as pd
from matplotlib.figure import Figure

from estimators.errors import InputError, check_choice
from raysim.analysis.charts import Chart
from raysim.analysis.view import ResultsView
from raysim.plots.panels import caption, draw_panels, draw_scatter
from raysim.plots.roles import assign_roles, is_axis, scattered, varying
from raysim.plots.style import COLOURS, images, paper_style

logger = logging.getLogger(__name__)

MAX_PAGES, MAX_CURVES = 12, 24


def save_charts(results: ResultsView, charts: Sequence[Chart] = ()) -> list[str]:
    """Write each figure into the results' folder as PNG and PDF, and return where they are."""
    written = []
    with paper_style():
        for name, figure in figures_of(results, charts):
            for suffix, image in images(figure).items():
                results.folder.write(f"{name}.{suffix}", image)
                written.append(str(results.folder / f"{name}.{suffix}"))
    return written


def figures_of(results: ResultsView, charts: Sequence[Chart] = ()) -> Iterator[tuple[str, Figure]]:
    """These charts, or else the sweep's own, each with a file name. Use it inside `paper_style`."""
    if not results.summary()["realizations"].any():
        mend = "all failed, and Results.failures() says why" if results.failed else "run the sweep first"
        raise InputError(f"{results.folder} has no rows yet; {mend}")
    own = [Chart(**stored) for stored in results.manifest.definition["charts"]]
    used: set[str] = set()
    for chart in charts or own or list(map(Chart, results.measures)):
        check_choice("measure", chart.measure, results.measures)
        for parameter in chart.parameters():
            check_choice("parameter", parameter, results.manifest.parameters)
        stem = re.sub(r"[^\w-]+", "_", chart.name or chart.measure)[:100]
        for figure, notes in _pages(results, chart):
            if notes := [*notes, *[results.failure_note()] * bool(results.failed)]:
                figure.supxlabel("\n".join(notes), size=9)
            names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
            name = next(name for name in names if name.lower() not in used)
            used.add(name.lower())
            yield name, figure


def _pages(results: ResultsView, chart: Chart) -> Iterator[tuple[Figure, list[str]]]:
    """Each figure, with the lines to go under it."""
    summary, definition = results.summary(), results.manifest.definition
    parameters, titles = varying(summary, results.manifest.parameters), definition["titles"]
    if chart.measure in results.lists:
        summary, chart = _by_position(results, chart)
    elif chart.along:
        raise InputError(
            f"{chart.measure} is not a list, so it cannot be drawn along {chart.along}; leave that out"
        )
    if chart.x is None and (spread := scattered(summary, parameters)):
        few = [name for name in parameters if name not in spread and summary[name].nunique() <= len(COLOURS)]
        chart = dataclasses.replace(chart, colour=chart.colour or (few[-1] if few else None))
        yield draw_scatter(summary, chart, spread, titles), []
        return
    chart, by_page = assign_roles(chart, results.summary(), parameters, definition["labels"])
    if not by_page:
        yield draw_panels(summary, chart, titles), []
        return
    pages = summary.groupby(by_page, dropna=False, sort=False)
    if pages.ngroups > MAX_PAGES:
        logger.warning(
            "Only the first %d of %d values of %s are drawn; the summary has all.",
            *(MAX_PAGES, pages.ngroups, " and ".join(by_page)),
        )
    for values, page in itertools.islice(pages, MAX_PAGES):
        captions = [caption(*pair, titles) for pair in zip(by_page, values, strict=True)]
        yield draw_panels(page, chart, titles), [", ".join(captions)]


def _by_position(results: ResultsView, chart: Chart) -> tuple[pd.DataFrame, Chart]:
    """A list is drawn as a curve over its positions, or over the mean of another list at each."""
    if chart.x is not None:
        raise InputError(
            f"{chart.measure} is a list, whose positions take the x axis; give {chart.x} a colour or panels"
        )
    table = results.by_position()
    x = check_choice("list", chart.along, results.lists) if chart.along else results.position
    if chart.y is None and chart.colour is None:  # a heat map would have no bands
        counts = {name: table[name].nunique() for name in results.manifest.parameters if is_axis(table[name])}
        many = [
            name
            for name in counts
            if len(COLOURS) < counts[name] <= MAX_CURVES and name not in chart.parameters()
        ]
        chart = dataclasses.replace(chart, colour=many[0] if many else None)
    return table[table[[chart.measure, x]].notna().all(axis=1)], dataclasses.replace(chart, x=x)
