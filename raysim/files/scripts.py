"""A user's Python file, run for the names that it defines."""

import atexit
import gc
import runpy
from typing import Any


def run_script(path: str, name: str) -> dict[str, Any]:
    """Its variables. `name` is its `__name__`, so its `if __name__ == "__main__"` part is skipped."""
    # The command line skips the last collection, without which a file that is left open is never flushed.
    atexit.unregister(gc.freeze)
    return runpy.run_path(path, run_name=name)
