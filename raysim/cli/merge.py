"""`raysim merge`."""

import click

from estimators.errors import InputError
from raysim.cli.folders import folders_in


@click.command()
@click.argument("sources", nargs=-1, required=True, metavar="DIR...")
@click.option("--out", required=True, metavar="DIR", help="A new folder, or one of the study's to add to.")
def merge(sources: tuple[str, ...], out: str) -> None:
    """Join folders of one study, such as those of two machines that ran different points.

    They must have one experiment, seed and code, and agree on the rows that they share.
    Only --out is changed. Folders of several sweeps are joined sweep by sweep.
    """
    from raysim.store.folder import Folder
    from raysim.store.manifest import Manifest
    from raysim.store.merge import merge_folders

    by_sweep: dict[str, list[Folder]] = {}
    for source in sources:
        for folder in folders_in(source):
            Manifest.read(folder)
            by_sweep.setdefault(folder.path().removeprefix(Folder(source).path()).strip("/"), []).append(
                folder
            )
    if "" in by_sweep and len(by_sweep) > 1:
        raise InputError(
            f"{by_sweep[''][0]} holds one sweep and another folder holds several; name that sweep's subfolder"
        )
    for name, folders in by_sweep.items():
        home = Folder(out) / name if name else Folder(out)
        if len(sources) == 1 or any(folder.path() != home.path() for folder in folders):
            click.echo(f"{home}: {merge_folders(folders, home):,} rows added")
