"""The data of Purandare and Pedersen (2004), filtered and split by their rules."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from clusterability.data.usages.reader import read_usages
from clusterability.data.usages.senses import read_senses

from .corpora import corpus

MIN_TRAINING = 90
# The paper drew these at random.
MIXED = [
    ("cool.a", "train.v"),
    ("fine.a", "cool.a"),
    ("fine.a", "grip.n"),
    ("leave.v", "post.n"),
    ("post.n", "grip.n"),
]
# The paper's split is not published, and few splits leave these senses at its threshold of 10%.
LARGE = {
    "line.n": ("product", "phone", "text"),
    "hard.a": ("HARD1", "HARD2"),
    "serve.v": ("SERVE2", "SERVE6", "SERVE10", "SERVE12"),
}


@dataclass(frozen=True)
class Split:
    usages: pd.DataFrame
    tags: pd.DataFrame

    def of(self, *lemmas: str) -> "Split":
        """These lemmas' usages, pooled under one name."""
        name = "-".join(lemmas)
        return Split(
            *(
                frame[frame["lemma"].isin(lemmas)].assign(lemma=name)
                for frame in (self.usages, self.tags)
            )
        )

    def filtered(self, percent: int) -> "Split":
        """The tags that have this share of all tags, and the usages left with one."""
        counts = self.tags["sense"].map(self.tags["sense"].value_counts())
        return self.with_tags(self.tags[100 * counts >= percent * len(self.tags)])

    def commonest_sense(self) -> "Split":
        return self.with_tags(
            self.tags[self.tags["sense"] == self.tags["sense"].mode()[0]]
        )

    def with_tags(self, tags: pd.DataFrame) -> "Split":
        return Split(self.usages[self.usages["instance"].isin(tags["instance"])], tags)


@dataclass(frozen=True)
class Word:
    name: str
    group: str
    train: Split
    test: Split


def senseval_words() -> Iterator[Word]:
    """The 24 SENSEVAL-2 words, and the five mixed pairs."""
    training, testing = (
        corpus(f"senseval2/eng-lex-sample.{name}.xml")
        for name in ("training", "evaluation")
    )
    train = Split(read_usages(training), read_senses(training))
    test = Split(
        read_usages(testing),
        read_senses(testing, key=corpus("senseval2/eng-lex-sample.key")),
    )
    # The words are chosen at 10%, as the paper says, but its counts are those of 5%.
    for lemma in sorted(
        set(train.usages["lemma"]), key=lambda name: ("nav".find(name[-1]), name)
    ):
        enough = len(train.of(lemma).filtered(10).usages) >= MIN_TRAINING
        if enough and test.of(lemma).filtered(10).tags["sense"].nunique() > 1:
            yield Word(
                lemma,
                "senseval2",
                train.of(lemma).filtered(5),
                test.of(lemma).filtered(5),
            )
    for pair in MIXED:
        yield Word(
            "-".join(pair),
            "mixed",
            train.of(*pair).filtered(5),
            test.of(*pair).filtered(5),
        )


def large_words(seed: int = 0) -> Iterator[Word]:
    """Line, Hard and Serve: shuffled, split 60-40, and cut down to the paper's senses."""
    for name, senses in LARGE.items():
        path = corpus(f"line-hard-serve/{name[:-2]}.pos")
        whole = Split(
            read_usages(path).assign(lemma=name), read_senses(path).assign(lemma=name)
        )
        size = len(whole.usages)
        drawn = whole.usages["instance"][
            np.random.default_rng(seed).permutation(size) < 0.6 * size
        ]
        tags = whole.tags[whole.tags["sense"].isin(senses)]
        training = tags["instance"].isin(drawn)
        yield Word(
            name,
            "line-hard-serve",
            whole.with_tags(tags[training]),
            whole.with_tags(tags[~training]),
        )
