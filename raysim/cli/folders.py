"""The results under a folder that a command was given."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from raysim.engine.results import Results


def results_in(location: str) -> list["Results"]:
    """The folder's own, or else those of its subfolders, as `raysim run` lays out several sweeps."""
    from raysim.engine.results import Results
    from raysim.store.folder import Folder
    from raysim.store.manifest import MANIFEST

    root = Folder(location)
    inside = (
        [] if root.has(MANIFEST) else [root / name for name in root.names() if root.has(f"{name}/{MANIFEST}")]
    )
    return [Results(folder) for folder in inside or [root]]
