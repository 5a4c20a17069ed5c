"""Running a study, and writing its results as LaTeX, Markdown, CSV and figures."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .commands.advice import advise, rank
    from .study.report import tables

__all__ = ["advise", "rank", "tables"]


def __getattr__(name: str) -> Any:
    # Printing one table should not load matplotlib and scikit-learn.
    if name not in __all__:
        raise AttributeError(name)
    return getattr(import_module(".study.report" if name == "tables" else ".commands.advice", __name__), name)
