"""A small process that clears up after a run if the driver is killed. This file is also its script.

Most of Ray's processes die with their parent. Its two agents stay, and so do its temporary folder and the
programs that an experiment has started. Those are known by a variable that they inherit.
"""

import os
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

MARK = "RAYSIM_RUN"


@contextmanager
def janitor(folder: str = "") -> Iterator[str]:
    """Gives the value of `MARK` for the processes that are to end with this one: `folder`, if given."""
    import subprocess

    mark = folder or os.urandom(16).hex()
    with subprocess.Popen(
        [sys.executable, "-P", __file__, str(os.getpid()), mark, folder],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as process:
        try:
            yield mark
        finally:
            process.kill()


def end_processes(mark: str, folder: str) -> None:
    import psutil

    for process in psutil.process_iter(["cmdline", "environ"]):
        title, variables = (process.info["cmdline"] or [""])[0], process.info["environ"] or {}
        with suppress(psutil.Error):
            # Ray's processes write a title over their variables, and are known by their open logs.
            if variables.get(MARK) == mark or (
                folder
                and title.startswith("ray::")
                and any(f"{folder}/" in file.path for file in process.open_files())
            ):
                process.kill()


def _outlive(parent: int, mark: str, folder: str) -> None:
    while os.getppid() == parent:
        time.sleep(0.1)
    end_processes(mark, folder)
    if folder:
        time.sleep(0.2)
        shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    _outlive(int(sys.argv[1]), *sys.argv[2:])
