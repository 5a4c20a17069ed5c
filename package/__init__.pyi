from . import analysis, clustering, data, reports

__version__: str

__all__ = ["analysis", "clustering", "data", "reports"]
