"""From usages to graphs, vectors and partitions, and from those to the measurements table."""

from .discrimination import context_vectors, describe, discriminate
from .embedding import Encoder, embed
from .features import FirstOrder, SecondOrder
from .measurement import measure
from .methods import Method
from .substitution import substitute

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
