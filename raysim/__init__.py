"""Rumours on networks: simulate them, sweep their parameters on Ray, and trace them to their source."""

import os
from typing import TYPE_CHECKING, Any

import lazy_loader

import estimators

# The public names are those in public.pyi and those of `estimators`. Each loads when it is first used.
if TYPE_CHECKING:
    from estimators import *  # noqa: F403
    from raysim.public import *  # noqa: F403
else:
    _load, _, _own = lazy_loader.attach_stub(__name__, os.path.join(os.path.dirname(__file__), "public.pyi"))
    __all__ = sorted([*_own, *estimators.__all__])

    def __getattr__(name: str) -> Any:
        globals()[name] = getattr(estimators, name) if name in estimators.__all__ else _load(name)
        return globals()[name]

    def __dir__() -> list[str]:
        return list(__all__)
