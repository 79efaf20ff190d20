"""A user's Python file, run for the names that it defines."""

import atexit
import gc
import sys
from pathlib import Path
from types import ModuleType
from typing import Any


def run_script(path: str, name: str) -> dict[str, Any]:
    """Its variables. `name` is its `__name__`, so its `if __name__ == "__main__"` part is skipped."""
    # The command line skips the last collection, without which a file that is left open is never flushed.
    atexit.unregister(gc.freeze)
    # The module stays imported, since pickle, and so multiprocessing, finds a function through it.
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = path
    exec(compile(Path(path).read_bytes(), path, "exec", dont_inherit=True), vars(module))
    return vars(module)
