from .any_result import as_table
from .commands.advice import advise
from .commands.pilot_sheet import write_sheet
from .commands.plan_tables import plan_figure
from .commands.ranking import rank
from .study.study import Study, tables

__all__ = ["Study", "advise", "as_table", "plan_figure", "rank", "tables", "write_sheet"]
