"""From usages to graphs, vectors and partitions, and on to the measurements table."""

import lazy_loader

# The names are in __init__.pyi. Each module is imported when it is first used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
