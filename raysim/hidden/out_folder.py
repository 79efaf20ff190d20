"""The folder that `raysim infer` writes into, and which files in it are its own."""

from collections.abc import Mapping

from estimators.errors import InputError
from raysim.store.folder import Folder
from raysim.store.manifest import MANIFEST

BOOTSTRAP, REPORT, FIT = "bootstrap", "report.txt", "fit.npz"
_TABLES = ("matrix", "outside", "members", "features", "bic", "cascades", "curves", "chi2", "forecast")
_FIGURES = ("bic", "matrix", "map", "curves", "weights", "forecast")
_FILES = (
    FIT,
    REPORT,
    *(f"{name}.csv" for name in _TABLES),
    *(f"{name}.{form}" for name in _FIGURES for form in ("png", "pdf")),
)


def is_new(folder: Folder) -> bool:
    return not folder.has(f"{BOOTSTRAP}/{MANIFEST}")


def check_out(folder: Folder) -> None:
    """Refuse a folder in which files of someone else's would be replaced."""
    taken = sorted({*_FILES, MANIFEST} & set(folder.names()))
    if taken and is_new(folder):
        raise InputError(
            f"{folder} has a {taken[0]} that `raysim infer` did not write; choose another folder"
        )


def replace_outputs(folder: Folder, files: Mapping[str, bytes]) -> None:
    """Write the files, and remove what an earlier run wrote and this one did not."""
    with folder.locked():
        folder.write_all(files)
        for stale in set(_FILES) & set(folder.names()) - set(files):
            folder.delete(stale)
