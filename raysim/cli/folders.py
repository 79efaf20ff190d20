"""How the results of one sweep, or of several, lie under the folder that a command was given."""

from typing import TYPE_CHECKING

from estimators.errors import InputError

if TYPE_CHECKING:
    from raysim.results import Results
    from raysim.store.folder import Folder


def folders_in(location: str) -> list["Folder"]:
    """The folder itself, or else its subfolders, as `raysim run` lays out several sweeps."""
    from raysim.store.folder import Folder
    from raysim.store.manifest import MANIFEST

    root = Folder(location)
    inside = [] if root.has(MANIFEST) else [root / name for name in _subfolders(root)]
    return inside or [root]


def results_in(location: str) -> list["Results"]:
    from raysim.results import Results

    return [Results(folder) for folder in folders_in(location)]


def check_layout(root: "Folder", names: list[str]) -> None:
    """One sweep goes into the folder and several into subfolders. A mixture would hide some results."""
    from raysim.store.manifest import MANIFEST

    if len(names) > 1 and root.has(MANIFEST):
        raise InputError(
            f"{root} holds one sweep's results, and now there are {len(names)} sweeps; move its files into "
            f"that sweep's subfolder ({' or '.join(names)}), or choose another folder"
        )
    inside = [] if len(names) > 1 or root.has(MANIFEST) else _subfolders(root)
    if names[0] in inside:
        raise InputError(f"{root} holds several sweeps' results; for this one, give --out {root / names[0]}")


def _subfolders(root: "Folder") -> list[str]:
    from raysim.store.manifest import MANIFEST

    return [name for name in root.names() if root.has(f"{name}/{MANIFEST}")]
