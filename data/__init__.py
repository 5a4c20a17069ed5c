"""Readers, the study file, downloads, and the one error and one warning."""

import lazy_loader

# The names are in __init__.pyi. Each module is imported when it is first used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
