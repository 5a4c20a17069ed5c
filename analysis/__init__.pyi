from .correlations.comparison import compare
from .correlations.correlation import correlate, partial_correlate, summarize
from .correlations.pooling import pool
from .frame import ModelFrame, model_frame
from .gold.agreement import derive_gold, reliability
from .gold.annotators import annotator_agreement, score_pairs
from .gold.change import change, change_gold
from .gold.pilot import draw_pairs
from .gold.planning import plan
from .gold.quality import gold_quality
from .models.fits import Fits
from .models.prediction import predict
from .models.regression import regress
from .robustness import sensitivity
from .scoring import confusion, score, scores_as_gold

__all__ = [
    "Fits",
    "ModelFrame",
    "annotator_agreement",
    "change",
    "change_gold",
    "compare",
    "confusion",
    "correlate",
    "derive_gold",
    "draw_pairs",
    "gold_quality",
    "model_frame",
    "partial_correlate",
    "plan",
    "pool",
    "predict",
    "regress",
    "reliability",
    "score",
    "score_pairs",
    "scores_as_gold",
    "sensitivity",
    "summarize",
]
