from .measurement import measure
from .metric import Metric
from .partitions import compare_senses, partition, partition_gold
from .sets import read_set
from .text.encoders.embedding import Encoder, embed
from .text.encoders.substitution import substitute
from .text.senses.description import describe
from .text.senses.discrimination import context_vectors, discriminate
from .text.senses.features import FirstOrder, SecondOrder
from .text.senses.methods import Method

__all__ = [
    "Encoder",
    "FirstOrder",
    "Method",
    "Metric",
    "SecondOrder",
    "compare_senses",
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
