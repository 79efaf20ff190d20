"""Change environment variables, or a library's attributes, for a while."""

import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any


@contextmanager
def attributes(owner: Any, **values: Any) -> Iterator[None]:
    """Replace these attributes of a module or a class. One that it does not have raises `KeyError`."""
    with ExitStack() as stack:
        for name, value in values.items():
            stack.callback(setattr, owner, name, vars(owner)[name])
            setattr(owner, name, value)
        yield


def do_nothing(*_arguments: Any, **_keywords: Any) -> None:
    """Stands in for a function that must not run."""


@contextmanager
def variables(values: Mapping[str, str]) -> Iterator[None]:
    """Set these environment variables for a while, and touch no others."""
    before = {name: os.environ[name] for name in values if name in os.environ}
    os.environ.update(values)
    try:
        yield
    finally:
        for name in values:
            os.environ.pop(name, None)
        os.environ.update(before)
