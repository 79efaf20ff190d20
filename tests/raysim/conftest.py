import linecache
import sys
from types import ModuleType

import pytest

from raysim import Sweep


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A user's working folder. Calling it writes modules, and runs `script` as a new process would."""
    home = tmp_path / "project"
    home.mkdir()
    monkeypatch.chdir(home)
    monkeypatch.syspath_prepend(home)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    written = {"script"}

    def forget():
        for name in written:
            sys.modules.pop(name, None)
        sys.path_importer_cache.pop(str(home), None)
        linecache.clearcache()

    def load(script, *, folder=home, **modules):
        written.update(modules)
        forget()
        for name, text in {"script": script, **modules}.items():
            (folder / f"{name}.py").write_text(text)
        module = sys.modules["script"] = ModuleType("script")
        module.__file__ = str(folder / "script.py")
        exec(compile(script, module.__file__, "exec"), vars(module))
        return module

    yield load
    forget()


@pytest.fixture
def run(tmp_path):
    """Run an experiment into a folder under `tmp_path`, by default in this process."""

    def run(
        experiment, out="out", *, workers=1, accept_changes=False, redo=None, retry_failed=False, **definition
    ):
        sweep = Sweep(experiment, **{"realizations": 20} | definition)
        way_on = {"accept_changes": accept_changes, "redo": redo, "retry_failed": retry_failed}
        return sweep.run(tmp_path / out, workers=workers, progress=False, **way_on)

    return run
