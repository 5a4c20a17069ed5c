from .commands.advice import advise, rank
from .study.report import tables

__all__ = ["advise", "rank", "tables"]
