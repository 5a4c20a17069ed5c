from .advice import advise
from .any_result import as_table
from .figures.change import change_figure
from .figures.plans import plan_figure
from .pages.pilot_sheet import write_sheet
from .ranking import rank
from .study import Study, tables

__all__ = [
    "Study",
    "advise",
    "as_table",
    "change_figure",
    "plan_figure",
    "rank",
    "tables",
    "write_sheet",
]
