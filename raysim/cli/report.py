"""`raysim report`."""

from pathlib import Path

import click

from raysim.cli.folders import results_in


@click.command()
@click.argument("folder", metavar="DIR")
@click.option(
    "--out",
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    metavar="FILE",
    help="Where to write the page.  [default: DIR/report.html]",
)
def report(folder: str, out: Path | None) -> None:
    """Write a sweep's figures, tables and provenance as one HTML page.

    The page needs no other file and no network, so it can be sent to a colleague as it is.
    """
    from raysim.report.page import report_page
    from raysim.store.folder import Folder

    home, name = (Folder(out.parent), out.name) if out else (Folder(folder), "report.html")
    home.write(name, report_page(results_in(folder)).encode(errors="backslashreplace"))
    click.echo(home / name)
