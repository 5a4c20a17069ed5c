"""Running a study, and writing its results as LaTeX, Markdown, CSV and figures."""

from .advice import advise, rank
from .study_report import tables

__all__ = ["advise", "rank", "tables"]
