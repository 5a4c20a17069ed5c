"""Running a study, and writing its results as LaTeX, Markdown, CSV and figures."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .advice import advise, rank
    from .study_report import tables

__all__ = ["advise", "rank", "tables"]


def __getattr__(name: str) -> Any:
    # Printing one table should not load matplotlib and scikit-learn.
    if name not in __all__:
        raise AttributeError(name)
    return getattr(import_module(".study_report" if name == "tables" else ".advice", __name__), name)
