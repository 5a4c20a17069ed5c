"""The command line. Commands import what they need as they run, for a quick --help."""

from .app import main

__all__ = ["main"]
