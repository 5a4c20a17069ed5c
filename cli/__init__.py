"""The command line. Commands import what they need as they run, so that `--help` is immediate."""

from .app import main

__all__ = ["main"]
