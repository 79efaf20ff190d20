"""Rumours on networks: simulate them, sweep their parameters on Ray, and trace them to their source."""

import lazy_loader

# The public names are listed in __init__.pyi, and each loads when it is first used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
