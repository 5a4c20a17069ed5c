"""Clusters that answer only some of the tagged usages."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from clusterability import analysis
from clusterability.data import ClusterabilityError, ClusterabilityWarning

KEY = pd.DataFrame(
    {"lemma": "crane", "instance": range(10), "sense": list("aaaaaabbbb")}
)
ANSWERS = KEY[["lemma", "instance"]].assign(method="mine", cluster=[1] * 6 + [2] * 4)


def test_unanswered_usages_count_against_recall():
    answered = ANSWERS.instance.isin([0, 1, 6])
    with_gaps = ANSWERS.assign(cluster=ANSWERS.cluster.where(answered))
    ari = adjusted_rand_score(KEY.sense, [0, 0, *range(1, 9)])
    for answers in (ANSWERS[answered], with_gaps):
        row = analysis.score(answers, KEY).iloc[0]
        np.testing.assert_allclose(
            [row.n, row.precision, row.recall, row.f, row.majority, row.ari],
            [10, 100, 30, 600 / 13, 60, ari],
        )


def test_a_lemma_with_no_answer_is_named():
    key = pd.concat([KEY, KEY.assign(lemma="seal")])
    with pytest.warns(ClusterabilityWarning, match="not scored: seal"):
        assert analysis.score(ANSWERS, key).recall.tolist() == [100]


def test_a_usage_is_answered_once():
    assert analysis.score(pd.concat([ANSWERS, ANSWERS]), KEY).recall.item() == 100
    with pytest.raises(ClusterabilityError, match="usage 0 of crane in two clusters"):
        analysis.score(pd.concat([ANSWERS, ANSWERS.assign(cluster=3)]), KEY)
