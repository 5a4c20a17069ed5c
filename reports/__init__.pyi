from .any_result import as_table
from .commands.advice import advise, rank
from .study.study import Study, tables

__all__ = ["Study", "advise", "as_table", "rank", "tables"]
