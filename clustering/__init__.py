"""From usages to graphs, vectors and partitions, and from those to the measurements table."""

from .language_models.embedding import Encoder, embed
from .language_models.substitution import substitute
from .measures.measurement import measure
from .senses.discrimination import context_vectors, describe, discriminate
from .senses.features import FirstOrder, SecondOrder
from .senses.methods import Method

__all__ = [
    "Encoder",
    "FirstOrder",
    "Method",
    "SecondOrder",
    "context_vectors",
    "describe",
    "discriminate",
    "embed",
    "measure",
    "substitute",
]
