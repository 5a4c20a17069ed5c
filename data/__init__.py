"""Readers, the study file, downloads, and the one error and one warning."""

from .corpora import fetch
from .errors import ClusterabilityError, ClusterabilityWarning
from .files import PACKAGE, write_csv
from .judgments import read_judgments
from .measurements import read_measurements
from .senses import read_senses
from .standards import read_covariates, read_gold
from .study import init_study
from .substitutes import read_substitutes
from .usages import read_usages
from .vectors import open_vectors, read_vectors, write_vectors

__all__ = [
    "PACKAGE",
    "ClusterabilityError",
    "ClusterabilityWarning",
    "fetch",
    "init_study",
    "open_vectors",
    "read_covariates",
    "read_gold",
    "read_judgments",
    "read_measurements",
    "read_senses",
    "read_substitutes",
    "read_usages",
    "read_vectors",
    "write_csv",
    "write_vectors",
]
