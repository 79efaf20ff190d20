"""The results under a folder that a command was given."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from raysim.engine.results import Results
    from raysim.store.folder import Folder


def folders_in(location: str) -> list["Folder"]:
    """The folder itself, or else its subfolders, as `raysim run` lays out several sweeps."""
    from raysim.store.folder import Folder
    from raysim.store.manifest import MANIFEST

    root = Folder(location)
    inside = (
        [] if root.has(MANIFEST) else [root / name for name in root.names() if root.has(f"{name}/{MANIFEST}")]
    )
    return inside or [root]


def results_in(location: str) -> list["Results"]:
    from raysim.engine.results import Results

    return [Results(folder) for folder in folders_in(location)]
