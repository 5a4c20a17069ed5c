"""Other spellings of a formula's words, and what to write for those that we refuse."""

from math import e, inf, nan, pi

SYMBOLS = {"**": "^", "−": "-"}
CONSTANTS = {
    "TRUE": True,
    "FALSE": False,
    "T": True,
    "F": False,
    "True": True,
    "False": False,
    "pi": pi,
    "Inf": inf,
    "NA": nan,
    "np.pi": pi,
    "np.e": e,
    "np.inf": inf,
    "np.nan": nan,
}
_TRIGONOMETRIC = ["sin", "cos", "tan", "sinh", "cosh", "tanh"]
_SAME_IN_NUMPY = [
    *["log", "log2", "log10", "log1p", "exp", "expm1", "sqrt", "abs", "sign"],
    *["floor", "trunc", "mean", "median", "min", "max", "sum", "quantile"],
    *_TRIGONOMETRIC,
]
SYNONYMS = {
    "as.factor": "factor",
    "droplevels": "factor",
    "as.ordered": "ordered",
    "as.vector": "as.numeric",
    "np.absolute": "abs",
    "np.around": "np.round",
    "np.ceil": "ceiling",
    "np.minimum": "pmin",
    "np.maximum": "pmax",
    "np.where": "ifelse",
    "np.isnan": "is.na",
    "pd.isna": "is.na",
    "pd.isnull": "is.na",
    **{f"np.{name}": name for name in _SAME_IN_NUMPY},
    **{f"np.arc{name}": f"a{name}" for name in _TRIGONOMETRIC},
}
# These stand for a summary with na.rm = TRUE.
NAN_SYNONYMS = {
    "np.nanmean": "mean",
    "np.nanmedian": "median",
    "np.nanmin": "min",
    "np.nanmax": "max",
    "np.nansum": "sum",
    "np.nanstd": "np.std",
    "np.nanvar": "np.var",
    "np.nanquantile": "quantile",
}
# The methods of a pandas column, as in clust.mean().
METHODS = {
    "mean": "np.nanmean",
    "median": "np.nanmedian",
    "min": "np.nanmin",
    "max": "np.nanmax",
    "sum": "np.nansum",
    "quantile": "np.nanquantile",
    "std": "sd",
    "var": "var",
    "rank": "rank",
    "abs": "abs",
    "isin": "np.isin",
    "isna": "is.na",
    "isnull": "is.na",
}
KEYWORDS = {"include_intercept": "intercept", "q": "probs"}

_QUOTES = 'Put a level between two straight quotes, as in pos == "n".'
_ALONE = "Give the formula alone; the family and weights are options."
_SMOOTH = "For a smooth term, write ns(clust, 3)."
_EXTREME = "For the larger or smaller of two values, use pmax() or pmin()."
_CUT = "Write cut(x, breaks, labels = FALSE)."
_CONTRAST = "Write C(pos, contr.sum), without the number of levels."

SYMBOL_HINTS = {
    "`": "This backtick is not closed.",
    ")": "This bracket was never opened, or a term is missing before it.",
    "": "The formula ends too soon: a term is missing.",
    "=": "Compare with ==. A model's name goes first: name = gold ~ clust.",
    "&&": "Write & to combine comparisons.",
    "~": "A formula has one ~. Write ! for 'not'.",
    "$": "Name the variable alone, without a data frame.",
    "[": "'[' cannot stand here: a variable is used whole, and scale(x) needs no "
    "[, 1].",
    ",": "A comma cannot stand here. Join terms with +; the data, family and weights "
    "are given apart.",
    **dict.fromkeys("“”‘’\"'", _QUOTES),
}
VARIABLE_HINTS = {
    ".": "Name the terms; the dot is not supported.",
    "dataset": "It needs several data sets: see `datasets` in a study.",
    "lemma": "Each lemma is one row. To group lemmas, add a column to the covariates.",
    "None": "Leave this argument out.",
    "NULL": "Leave this argument out.",
}
FUNCTION_HINTS = {
    **dict.fromkeys(["lm", "glm", "lmer", "as.formula", "smf.ols"], _ALONE),
    **dict.fromkeys(["s", "te", "rcs", "lo"], _SMOOTH),
    **dict.fromkeys(["max", "min"], _EXTREME),
    **dict.fromkeys(["interaction", "paste"], "Write a:b."),
    **dict.fromkeys(["ntile", "findInterval", "pd.cut", "np.digitize"], _CUT),
    **dict.fromkeys(["contr.sum", "contr.helmert", "contr.poly"], _CONTRAST),
    "contr.treatment": _CONTRAST,
    "C": 'For another reference level, write relevel(pos, ref = "n").',
    "Treatment": 'Write C(pos, Treatment("n")).',
    "Q": 'Write Q("odd name").',
    "pd.qcut": "Write cut(x, quantile(x), include.lowest = TRUE).",
    "np.percentile": "Write quantile(x, 0.9).",
    "addNA": 'Write ifelse(is.na(x), "missing", x).',
    "polym": "Write poly(a, 2) * poly(b, 2).",
    "signif": "Write round(x, digits).",
    "stats::offset": "R takes it for a plain term. Write offset(x).",
    "cbind": "Make the share the response, with the family quasibinomial and the total "
    "as weights.",
    "logit": "Write qlogis(x).",
    "ln": "Write log(x).",
    "Error": "Write a random intercept: (1 | group).",
}
