"""From measurements and gold standards to correlations, regressions and predictions."""

from .agreement import derive_gold, reliability
from .correlation import correlate, partial_correlate, summarize
from .fits import Fits
from .prediction import predict
from .quality import gold_quality
from .regression import regress
from .robustness import sensitivity
from .scoring import confusion, score, scores_as_gold

__all__ = [
    "Fits",
    "confusion",
    "correlate",
    "derive_gold",
    "gold_quality",
    "partial_correlate",
    "predict",
    "regress",
    "reliability",
    "score",
    "scores_as_gold",
    "sensitivity",
    "summarize",
]
