"""Methods of discrimination: the paper's six, BERT, and custom combinations."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

from clusterability.clustering.text.corpus import morphology
from clusterability.data.errors import ClusterabilityError, listing, require_known, warn

from .algorithms import ALGORITHMS, STOPPING_RULES
from .contexts import StopWords, read_stop_words
from .features import FirstOrder, SecondOrder
from .pairs import SIGNIFICANT

MAX_CLUSTERS = 200


@dataclass(frozen=True)
class Method:
    """A combination of context `vectors` ("first", "second" or "contextual"), `features` and `algorithm`.

    `algorithm` is "upgma", "wpgma" or "ward" (similarity space), "centroid" (average link in vector space),
    "kmeans" or "bisections". `clusters` is an upper limit, or a rule that chooses the number: "pk2", "pk3",
    "silhouette" or, for contextual vectors, "overlap". The remaining options are those of `FirstOrder` and
    `SecondOrder`. With `senseclusters`, which the paper's six methods have, average link also clusters the
    contexts without features with the rest.
    """

    name: str
    vectors: str = "second"
    features: str = "cooccurrences"
    algorithm: str = "bisections"
    clusters: int | str = 7
    scope: int = 20
    window: int = 5
    min_count: int = 2
    min_g2: float = SIGNIFICANT
    stop_words: StopWords = "english"
    dimensions: int | None = None
    senseclusters: bool = False

    def __post_init__(self) -> None:
        choices = {
            "vectors": ("first", "second", "contextual"),
            "features": ("cooccurrences", "bigrams"),
        }
        for option, known in (choices | {"algorithm": ALGORITHMS}).items():
            choice = require_known(getattr(self, option), known, f"choice of {option}")
            object.__setattr__(self, option, choice)
        if self.clusters not in (*STOPPING_RULES, *range(1, MAX_CLUSTERS + 1)):
            raise ClusterabilityError(
                f"clusters is {self.clusters}. Give a whole number from 1 to {MAX_CLUSTERS}, or one of "
                f"{', '.join(STOPPING_RULES)}."
            )
        if not isinstance(self.clusters, str):
            object.__setattr__(self, "clusters", int(self.clusters))
        if self.dimensions is not None and self.dimensions < 1:
            raise ClusterabilityError(
                f"dimensions is {self.dimensions}. Give at least 1."
            )

    def transformer(self, seed: int = 0) -> FirstOrder | SecondOrder:
        """The scikit-learn transformer for first- or second-order vectors."""
        transformer = (
            FirstOrder() if self.vectors == "first" else SecondOrder(seed=seed)
        )
        names = {item.name for item in fields(self)} & set(transformer.get_params())
        transformer.set_params(**{name: getattr(self, name) for name in names})
        return transformer


METHODS = {
    method.name: method
    for method in [
        Method("PB1", "first", "cooccurrences", "upgma", senseclusters=True),
        Method("PB2", "first", "cooccurrences", "bisections", senseclusters=True),
        Method("PB3", "first", "bigrams", "upgma", senseclusters=True),
        Method("SC1", "second", "cooccurrences", "bisections", senseclusters=True),
        Method("SC2", "second", "cooccurrences", "upgma", senseclusters=True),
        Method("SC3", "second", "bigrams", "bisections", senseclusters=True),
        Method("BERT", "contextual", algorithm="bisections", clusters="overlap"),
    ]
}
PAPER_METHODS = tuple(METHODS)[:6]


def method_named(method: str | Method) -> Method:
    return (
        method
        if isinstance(method, Method)
        else METHODS[require_known(method, METHODS, "method")]
    )


def changed_methods(
    names: Sequence[str], changes: Mapping[str, Any], stop_words: StopWords = "english"
) -> list[Method]:
    """The named methods with `changes`. Other vectors, features or algorithm also change the name."""
    methods = []
    for base in map(
        method_named, [name for given in names for name in given.split(",")] or ["SC1"]
    ):
        method = replace(base, **changes, stop_words=stop_words)
        idle = set(changes) - {"vectors", "algorithm", "clusters"}
        if method.vectors == "contextual" and idle:
            warn(
                f"{base.name}'s contextual vectors use no features, so not {listing(sorted(idle))}."
            )
            method = replace(method, **{name: getattr(base, name) for name in idle})
        parts = [
            getattr(method, key)
            for key in ("vectors", "features", "algorithm")
            if getattr(method, key) != getattr(base, key)
        ]
        name = "-".join([base.name, *parts]) if names or not parts else "custom"
        methods.append(replace(method, name=name))
    return methods


def stop_list(name: str | None, encoding: str, language: str | None) -> StopWords:
    """The English list, none, or the entries of a file. With no name, the language's own list."""
    if name is None:
        return morphology.stop_words(language)
    known = {"english": "english", "none": None}
    return (
        known[name.lower()]
        if name.lower() in known
        else read_stop_words(name, encoding)
    )
