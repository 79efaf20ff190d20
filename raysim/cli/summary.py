"""`raysim summary` and `raysim compare`."""

import click

from estimators.errors import InputError
from raysim.cli.folders import results_in

_format = click.option(
    "--format", "form", type=click.Choice(["table", "csv"]), default="table", help="The CSV has every digit."
)


@click.command()
@click.argument("folder", metavar="DIR")
@_format
@click.option(
    "--by-position", is_flag=True, help="For outputs that are lists: CSV with a line for each position."
)
def summary(folder: str, form: str, by_position: bool) -> None:
    """Print each point's measures with their 95% intervals."""
    import pandas as pd

    from raysim.files.export import csv_text
    from raysim.report.tables import show_summary

    found = results_in(folder)
    if form == "table" and not by_position:
        click.echo("\n".join(map(show_summary, found)), nl=False)
        return
    chosen = [results for results in found if results.lists or not by_position] or found
    tables = {
        results.manifest.definition["name"]: results.by_position() if by_position else results.summary()
        for results in chosen
    }
    if len(found) == 1:
        click.echo(csv_text(*tables.values()), nl=False)
    else:
        click.echo(
            csv_text(pd.concat(tables, names=["sweep"]).reset_index(0, allow_duplicates=True)), nl=False
        )


@click.command()
@click.argument("folder", metavar="DIR")
@click.argument("measure")
@click.option(
    "--first", "firsts", multiple=True, required=True, metavar="NAME=VALUE", help="May be repeated."
)
@click.option(
    "--second", "seconds", multiple=True, required=True, metavar="NAME=VALUE", help="May be repeated."
)
@_format
def compare(folder: str, measure: str, firsts: tuple[str, ...], seconds: tuple[str, ...], form: str) -> None:
    """Print the paired difference of two methods or values.

    For example: raysim compare results/figure3 precision --first method=pearson --second method=gmla
    """
    from raysim.files.export import csv_text
    from raysim.report.tables import show_comparison, without_defaults
    from raysim.results import Results

    results = Results(folder)
    comparison = results.compare(measure, settings_of(firsts), settings_of(seconds))
    if form == "table":
        click.echo(show_comparison(without_defaults(comparison, results)))
    else:
        click.echo(csv_text(comparison), nl=False)


def settings_of(texts: tuple[str, ...]) -> dict[str, str]:
    for text in texts:
        if "=" not in text:
            raise InputError(f"{text!r} has no '='; give NAME=VALUE, as in method=pearson")
    return dict(text.split("=", 1) for text in texts)
