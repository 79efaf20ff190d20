"""`raysim plot`."""

from typing import Any

import click

from raysim.cli.folders import results_in


@click.command()
@click.argument("folder", metavar="DIR")
@click.option("--measure", metavar="NAME", help="What to draw.  [default: the sweep's own figures]")
@click.option("--x", metavar="PARAMETER", help="The horizontal axis.")
@click.option("--y", metavar="PARAMETER", help="A second axis, for a heat map.")
@click.option("--colour", "--color", metavar="PARAMETER", help="A curve for each value.")
@click.option("--rows", metavar="PARAMETER", help="A row of panels for each value.")
@click.option("--columns", metavar="PARAMETER", help="A column of panels for each value.")
@click.option("--along", metavar="NAME", help="For a list: another list, such as its times, as the axis.")
@click.option("--log-x", is_flag=True, help="A logarithmic horizontal axis.")
@click.option("--log-y", is_flag=True, help="A logarithmic scale for the measure.")
@click.option("--name", metavar="NAME", help="The files' name.  [default: the measure's]")
def plot(folder: str, measure: str | None, **layout: Any) -> None:
    """Draw a sweep's figures into its folder, as PNG and PDF."""
    from raysim.analysis.charts import Chart

    for results in results_in(folder):
        chosen = [measure] if measure else list(results.measures)[:1] if any(layout.values()) else []
        click.echo("\n".join(results.plot(*(Chart(name, **layout) for name in chosen))))
