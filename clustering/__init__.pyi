from .language_models.embedding import Encoder, embed
from .language_models.substitution import substitute
from .measures.measurement import measure
from .measures.metric import Metric
from .measures.rated_usages import partition, partition_gold
from .measures.sets import read_set
from .senses.description import describe
from .senses.discrimination import context_vectors, discriminate
from .senses.features import FirstOrder, SecondOrder
from .senses.methods import Method

__all__ = [
    "Encoder",
    "FirstOrder",
    "Method",
    "Metric",
    "SecondOrder",
    "context_vectors",
    "describe",
    "discriminate",
    "embed",
    "measure",
    "partition",
    "partition_gold",
    "read_set",
    "substitute",
]
