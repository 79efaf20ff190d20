"""Run as a script beside a private Ray, to clear up if the process that started both is killed.

Most of Ray's processes die with their parent. Its two agents stay, and so does its temporary folder.
"""

import shutil
import sys
import time
from contextlib import suppress


def clear(folder: str) -> None:
    import psutil

    for process in psutil.process_iter(["cmdline"]):
        words = process.info["cmdline"] or [""]
        with suppress(psutil.Error):
            # Once started, an agent renames itself, and is known only by the logs that it holds open.
            if f"--temp-dir={folder}" in words or (
                words[0].startswith("ray::")
                and any(f"{folder}/" in file.path for file in process.open_files())
            ):
                process.kill()
    time.sleep(0.2)
    shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    sys.stdin.read()  # which ends when the parent does
    clear(sys.argv[1])
