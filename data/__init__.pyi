from .errors import ClusterabilityError, ClusterabilityWarning
from .io.files import PACKAGE, write_csv
from .readers.distances import read_distances
from .readers.gold import read_covariates, read_gold
from .readers.judgments import read_judgments
from .readers.measurements import read_measurements
from .readers.senses import read_senses
from .readers.substitutes import read_substitutes
from .readers.usages import read_usages
from .readers.vectors import open_vectors, read_vectors, write_vectors
from .sources.corpora import fetch
from .study import init_study

__all__ = [
    "PACKAGE",
    "ClusterabilityError",
    "ClusterabilityWarning",
    "fetch",
    "init_study",
    "open_vectors",
    "read_covariates",
    "read_distances",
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
